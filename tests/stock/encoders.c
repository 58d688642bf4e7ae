/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stock NVENC elements take our frames, on the emulator's stand-in for their library. */
#include "stock/encoder.h"

#include <gst/cuda/gstcudamemory.h>

#define N_FRAMES 24 /* enough for every memory to be used again */
#define ON_GPU "video/x-raw(memory:CUDAMemory)"

static void
check_encoder (const char *encoder, GstCaps *taken, const char *between, guint mask)
{
  g_autoptr (GstCaps) caps = taken;
  g_autofree char *frame = gst_caps_to_string (caps);
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=%d ! %s ! cudapipeupload ! %s ! " ON_GPU " ! %s ! " TO_ENCODED,
      N_FRAMES, frame, between, encoder);

  playback_finish (playback);
  assert_encoded_numbered (playback, caps, N_FRAMES, mask);
}

static gboolean
takes_format (const char *encoder, const char *format)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (encoder);
  g_autoptr (GstCaps) caps = numbered_caps (format, 64, 48);

  return gst_element_factory_can_sink_any_caps (factory, caps);
}

/* The first size has no padding on the GPU, and the second has rows that are no multiple of 4. */
static void
encoders_get_every_uploaded_frame (void)
{
  static const char *const others[] = { "RGBA", "BGRA", "I420" };

  for (const char *const *encoder = require_encoders (); *encoder; encoder++) {
    check_encoder (*encoder, numbered_caps ("NV12", 128, 64), "identity", 0);
    check_encoder (*encoder, numbered_caps ("NV12", 86, 50), "queue", 0);
    for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
      if (takes_format (*encoder, others[i]))
        check_encoder (*encoder, numbered_caps (others[i], 86, 50), "identity", 0);
    }
  }
}

/* A frame reaches the encoder some milliseconds before its copy or its kernel has written it. */
static void
encoders_wait_for_frames_that_are_still_being_written (void)
{
  const char *const *encoders = require_encoders ();

  CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_DELAY_US, 2000);
  for (const char *const *encoder = encoders; *encoder; encoder++) {
    check_encoder (*encoder, numbered_caps ("NV12", 86, 50), "identity", 0);
    if (takes_format (*encoder, "RGBA"))
      check_encoder (*encoder, numbered_caps ("RGBA", 86, 50),
          "cudaprocess " WITH_MASK " kernel::mask=21 kernel::pause=5000", 21);
  }
}

static GstPadProbeReturn
claim_dense_pitch (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstVideoInfo *placed = &GST_CUDA_MEMORY_CAST (gst_buffer_peek_memory (info->data, 0))->info;

  placed->stride[0] = placed->width;
  return GST_PAD_PROBE_OK;
}

static void
a_pitch_that_is_no_multiple_of_4_is_refused (void)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=1 ! video/x-raw,width=86,height=50 ! cudapipeupload "
                    "! " ON_GPU " ! %s name=encoder ! " TO_ENCODED,
          require_encoders ()[0]);

  gst_pad_add_probe (pad_of_child (playback, "encoder", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
      claim_dense_pitch, NULL, NULL);
  g_free (playback_fail (playback));
}

/* Otherwise encodebin would choose one, and write a file that nothing can play. */
static void
the_emulator_has_no_encoder_unless_a_test_asks (void)
{
  require_emulator ();
  g_autoptr (GstPlugin) stock = gst_plugin_load_by_name ("nvcodec");
  g_autoptr (GstElementFactory) encoder = gst_element_factory_find ("nvh264enc");

  if (!stock)
    skip_test ("needs the stock nvcodec plugin");
  fail_unless (encoder == NULL);
}

TEST_MAIN (TEST (encoders_get_every_uploaded_frame),
    TEST (encoders_wait_for_frames_that_are_still_being_written),
    TEST (a_pitch_that_is_no_multiple_of_4_is_refused),
    TEST (the_emulator_has_no_encoder_unless_a_test_asks))
