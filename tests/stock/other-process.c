/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our frames go through the stock cudaipcsink to a cudaipcsrc in a second process, which writes
 * them to a file. The sink keeps only its newest frame, so each is sent once the last has arrived.
 */
#include "support/playback.h"
#include "support/scratch.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>
#include <signal.h>
#include <sys/prctl.h>

#define N_FRAMES 12 /* enough for every memory to be used again */
#define PATIENCE_SECONDS 60

static void
die_with_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

/* It runs in the scratch folder, as this process does by now. */
static GSubprocess *
start_receiver (const char *io_mode)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (0);
  g_autofree char *command =
      g_strdup_printf ("gst-launch-1.0 --quiet --no-fault cudaipcsrc address=socket io-mode=%s "
                       "connection-timeout=%d ! video/x-raw(memory:CUDAMemory) ! cudapipedownload "
                       "! video/x-raw ! filesink location=received buffer-mode=unbuffered",
          io_mode, PATIENCE_SECONDS);
  g_auto (GStrv) words = g_strsplit (command, " ", 0);
  g_autoptr (GError) error = NULL;
  GSubprocess *receiver = NULL;

  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  assert_ok (receiver = g_subprocess_launcher_spawnv (launcher, (const char **) words, &error));
  return receiver;
}

static void
wait_for_bytes (Playback *sender, GSubprocess *receiver, gsize size)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
  GStatBuf file = { 0 };

  while (g_stat (scratch_path ("received"), &file) != 0 || (gsize) file.st_size < size) {
    playback_assert_no_error (sender);
    if (!g_subprocess_get_identifier (receiver) || g_get_monotonic_time () > deadline)
      fail ("the receiver stopped after %ld of %zu bytes", file.st_size, size);
    g_usleep (2000);
  }
}

static void
assert_received (const GstCaps *caps, gsize frame_size, guint mask)
{
  g_autofree char *bytes = NULL;
  gsize size = 0;

  fail_unless (g_file_get_contents (scratch_path ("received"), &bytes, &size, NULL));
  assert_equals_uint64 (size, N_FRAMES * frame_size);
  for (guint number = 0; number < N_FRAMES; number++) {
    g_autoptr (GstBuffer) frame = gst_buffer_new_memdup (bytes + number * frame_size, frame_size);

    GST_BUFFER_OFFSET (frame) = number;
    assert_equals_int (assert_numbered_masked (frame, caps, number, mask), mask);
  }
}

/* A failure ends this process, and so the receiver, without waiting for either to shut down. */
static void
check_sharing (const char *format, const char *between, guint mask, const char *io_mode)
{
  require_gpu ();
  require_element ("cudaipcsink");
  g_autoptr (GstCaps) caps = numbered_caps (format, 854, 480);
  g_autoptr (Playback) sender =
      playback_new ("appsrc name=source format=time ! cudapipeupload ! %s ! "
                    "video/x-raw(memory:CUDAMemory) ! cudaipcsink name=sink sync=false",
          between);
  GstAppSrc *source = GST_APP_SRC (child_named (sender, "source"));
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, caps));
  gst_app_src_set_caps (source, caps);
  /* A socket's path may have only 107 bytes, so it is given from its own folder. */
  fail_unless (g_chdir (scratch_path (".")) == 0);
  g_object_set (child_named (sender, "sink"), "address", "socket", NULL);
  gst_element_set_state (sender, GST_STATE_PLAYING);

  g_autoptr (GSubprocess) receiver = start_receiver (io_mode);
  for (guint number = 0; number < N_FRAMES; number++) {
    gst_app_src_push_buffer (source, new_numbered (caps, number));
    wait_for_bytes (sender, receiver, (number + 1) * info.size);
  }
  /* The sink does not stop while a receiver holds one of its frames. */
  g_subprocess_force_exit (receiver);
  g_subprocess_wait (receiver, NULL, NULL);
  playback_assert_no_error (sender);
  assert_received (caps, info.size, mask);
}

static void
cudaipcsink_shares_uploaded_frames (void)
{
  check_sharing ("NV12", "identity", 0, "copy");
}

static void
cudaipcsink_waits_for_frames_that_are_still_being_written (void)
{
  check_sharing (
      "RGBA", "cudaprocess " WITH_MASK " kernel::mask=21 kernel::pause=20000", 21, "copy");
}

static void
cudapipedownload_reads_the_other_process_s_memory (void)
{
  check_sharing ("NV12", "identity", 0, "import");
}

TEST_MAIN (TEST (cudaipcsink_shares_uploaded_frames),
    TEST (cudaipcsink_waits_for_frames_that_are_still_being_written),
    TEST (cudapipedownload_reads_the_other_process_s_memory))
