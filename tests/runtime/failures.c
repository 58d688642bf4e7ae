/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each driver and NVRTC call in turn, each time in a new process. */
#include "support/driver-calls.h"
#include "support/playback.h"
#include "support/scratch.h"

#include <nvrtc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define N_FRAMES 8
#define MAX_FUNCTIONS 100
#define SHORT_RUN_SAMPLES 10
#define PATIENCE_SECONDS 120

typedef struct {
  char name[64];
  gint64 n_calls;
} Function;

/* Freeing is only logged. So is leaving a guard, or entering one in order to free. */
static const char *const harmless_when_cleaning_up[] = { "cuMemFree", "cuMemFreeHost",
  "cuMemHostUnregister", "cuEventDestroy", "cuStreamDestroy", "cuModuleUnload",
  "cuDevicePrimaryCtxRelease", "nvrtcDestroyProgram", "cuCtxPushCurrent", "cuCtxPopCurrent",
  "cuThreadExchangeStreamCaptureMode", NULL };
/* Pinning gives way to staging, a timing is only a statistic, and a query only saves a wait. The
 * limit is one that libgstcuda asks for and can do without. The log of a compile that worked holds
 * only warnings. */
static const char *const optional[] = { "cuMemHostRegister", "cuEventElapsedTime", "cuEventQuery",
  "cuCtxGetLimit", "nvrtcGetProgramLogSize", "nvrtcGetProgramLog", NULL };
/* These must be reported, but not each time: the offered pool can use plain memory, another
 * thread may have seen the same event complete, and NVRTC's version is first asked only as a hint.
 */
static const char *const sometimes_redundant[] = { "cuMemHostAlloc", "cuEventSynchronize",
  "nvrtcVersion", NULL };

typedef enum {
  REPORTED = 10,
  HARMLESS
} Outcome;

static void
list_calls (const char *description, Function *functions)
{
  Playback *playback = playback_new ("%s", description);

  playback_finish (playback);
  playback_free (playback);
  cudapipe_wait_for_cleanup ();
  g_auto (GStrv) names = CUDAPIPE_EMULATOR (list_calls) ();
  fail_unless (g_strv_length (names) < MAX_FUNCTIONS);
  for (guint i = 0; names[i]; i++) {
    g_strlcpy (functions[i].name, names[i], sizeof functions[i].name);
    /* Later calls of cuInit are libgstcuda's, and a driver that has started does not fail them. */
    functions[i].n_calls = g_str_equal (names[i], "cuInit") ? 1 : ledger_calls (names[i]);
  }
}

static void
assert_context_stack_is_empty (void)
{
  CUcontext current = NULL;

  if (COUNT (CONTEXTS_CREATED))
    CUDA (cuCtxGetCurrent) (&current);
  fail_if (current, "a context was left current");
}

static GstPadProbeReturn
check_streaming_thread (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  assert_context_stack_is_empty ();
  return GST_PAD_PROBE_OK;
}

static GstBusSyncReply
note_the_end (GstBus *bus, GstMessage *message, gpointer ends)
{
  if (GST_MESSAGE_TYPE (message) & (GST_MESSAGE_EOS | GST_MESSAGE_ERROR))
    g_async_queue_push (ends, bus);
  return GST_BUS_PASS;
}

/* Plays until the end or an error, stops, and gives every error. */
static GStrv
play_and_stop (Playback *playback)
{
  GAsyncQueue *ends = g_async_queue_new ();

  gst_pipeline_set_auto_flush_bus (GST_PIPELINE (playback), FALSE);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (playback), note_the_end, ends, (GDestroyNotify) g_async_queue_unref);
  gst_pad_add_probe (pad_of_child (playback, "source", "src"), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
      check_streaming_thread, NULL, NULL);
  gst_element_set_state (playback, GST_STATE_PLAYING);
  assert_context_stack_is_empty ();
  g_async_queue_pop (ends);
  playback_set_state (playback, GST_STATE_NULL);
  assert_context_stack_is_empty ();
  return take_bus_texts (GST_ELEMENT_BUS (playback), GST_MESSAGE_ERROR);
}

static gboolean
may_be_harmless (const char *function)
{
  return g_strv_contains (harmless_when_cleaning_up, function) ||
      g_strv_contains (optional, function);
}

static Outcome
fail_one_call (const char *description, const char *function, gint64 nth)
{
  gboolean is_nvrtc = g_str_has_prefix (function, "nvrtc");
  int result = is_nvrtc ? (int) NVRTC_ERROR_INTERNAL_ERROR : CUDA_ERROR_UNKNOWN;
  Playback *playback = playback_new ("%s", description);

  CUDAPIPE_EMULATOR (fail_call) (function, nth, result);
  g_auto (GStrv) errors = play_and_stop (playback);
  g_autofree char *all = g_strjoinv ("\n", errors);
  guint64 n_frames = frames_checked (playback, "sink");
  playback_free (playback);
  assert_nothing_left ();

  if (errors[0]) {
    fail_if (errors[1], "there were several errors:\n%s", all);
    assert_contains (all, function);
    return REPORTED;
  }
  assert_equals_uint64 (n_frames, N_FRAMES);
  fail_unless (ledger_calls (function) < nth || may_be_harmless (function) ||
          g_strv_contains (sometimes_redundant, function),
      "the failure was not reported");
  return HARMLESS;
}

/* Gives TRUE in the child, which has never touched CUDA and has an empty kernel cache. */
static gboolean
start_child (void)
{
  static guint n_children;
  g_autofree char *name = g_strdup_printf ("cache-%u", n_children++);
  const char *cache = scratch_path (name);

  if (fork () != 0)
    return FALSE;
  alarm (PATIENCE_SECONDS);
  signal (SIGALRM, SIG_DFL);
  g_setenv ("CUDAPIPE_CACHE_DIR", cache, TRUE);
  return TRUE;
}

static int
wait_for_child (void)
{
  int status = 0;

  return wait (&status) > 0 && WIFEXITED (status) ? WEXITSTATUS (status) : -1;
}

/* A short run takes the first three calls and the last, and a seeded sample of those between. */
static gboolean
is_chosen (gint64 nth, gint64 n_calls, GRand *random)
{
  return test_length (FALSE, TRUE) || nth <= 3 || nth == n_calls ||
      g_rand_int_range (random, 0, n_calls) < SHORT_RUN_SAMPLES;
}

/* From 1.24, libgstcuda pushes contexts too, and pops even if that failed. 1.22 tests ours alone.
 */
static gboolean
is_unchecked_by_gstreamer (const Function *function)
{
  return GST_CHECK_VERSION (1, 24, 0) && g_str_equal (function->name, "cuCtxPushCurrent");
}

static void
fail_calls_of (const Function *function, const char *description, GRand *random)
{
  gboolean reported = FALSE;

  for (gint64 nth = 1; nth <= function->n_calls; nth++) {
    if (!is_chosen (nth, function->n_calls, random))
      continue;
    if (start_child ())
      _exit (fail_one_call (description, function->name, nth));
    int outcome = wait_for_child ();
    if (outcome != REPORTED && outcome != HARMLESS) {
      g_printerr ("when call %ld of %s fails:\n", nth, function->name);
      fail ("the process crashed or hung"); /* unless it has given a reason, which comes first */
    }
    reported |= outcome == REPORTED;
  }
  fail_unless (
      reported || may_be_harmless (function->name), "%s never gave an error", function->name);
}

static void
fail_each_call (const char *pattern, const char *description)
{
  require_emulator ();
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());
  Function *functions = mmap (NULL, MAX_FUNCTIONS * sizeof (Function), PROT_READ | PROT_WRITE,
      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  guint n_tried = 0;

  g_setenv ("CUDAPIPE_EMULATOR_CACHE", scratch_path ("emulator"), FALSE);
  if (start_child ()) {
    list_calls (description, functions);
    _exit (0);
  }
  fail_unless (wait_for_child () == 0 && functions[20].n_calls > 0);
  for (const Function *function = functions; function->n_calls; function++) {
    if (g_pattern_match_simple (pattern, function->name) && !is_unchecked_by_gstreamer (function)) {
      fail_calls_of (function, description, random);
      n_tried++;
    }
  }
  fail_unless (n_tried > 0);
}

#define SOURCE "numberedsrc name=source num-buffers=" G_STRINGIFY (N_FRAMES)

static void
transfers_from_a_source_with_its_own_memory (void)
{
  fail_each_call ("*",
      SOURCE " memory=own ! video/x-raw,format=I420,width=67 ! " UP_AND_DOWN
             " ! numberedsink name=sink");
}

static void
a_kernel_between_the_transfers (void)
{
  fail_each_call ("*",
      SOURCE " ! video/x-raw,format=RGBA ! cudapipeupload ! cudaprocess " WITH_MASK
             " kernel::mask=3 ! cudapipedownload ! numberedsink name=sink max-mask=3");
}

#define RGBA_UP " ! video/x-raw,format=RGBA ! cudapipeupload"

/* A short run leaves out the calls that the mix makes only through what the others use too. */
static void
a_mix_of_two_sources (void)
{
  static const char *const own_calls[] = { "cuLaunchKernel", "cuMemcpyHtoDAsync", "cuMemAlloc",
    "cuModuleLoadData", "cuModuleGetFunction" };

  for (guint i = 0; i < test_length (G_N_ELEMENTS (own_calls), 1); i++)
    fail_each_call (test_length (FALSE, TRUE) ? "*" : own_calls[i],
        SOURCE RGBA_UP
        " ! cudamix name=mix sink_0::operator=source sink_0::zorder=9 ! "
        "cudapipedownload ! numberedsink name=sink by-time=true numberedsrc num-buffers=2" RGBA_UP
        " ! mix.");
}

/* The first width has no padding, so it takes the other kind of copy. */
static void
copies_between_two_gpus (void)
{
  static const int widths[] = { 512, 67 };

  g_setenv ("CUDAPIPE_EMULATOR_DEVICES", "2", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (widths); i++) {
    g_autofree char *description = g_strdup_printf (SOURCE
        " ! video/x-raw,format=GRAY8,width=%d ! cudapipeupload cuda-device-id=0 ! "
        "cudaprocess cuda-device-id=1 ! cudapipedownload ! numberedsink name=sink",
        widths[i]);
    fail_each_call ("cuMemcpy*PeerAsync", description);
  }
}

TEST_MAIN (TEST (copies_between_two_gpus), TEST (transfers_from_a_source_with_its_own_memory),
    TEST (a_kernel_between_the_transfers), TEST (a_mix_of_two_sources))
