/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A change of geometry loads no kernel, and a geometry that holds still gets one of its own. */
#include "support/converter.h"

#include <cudapipe-emulator.h>

/* More than a stream holds still for before it compiles. */
#define MANY_FRAMES 300

typedef struct {
  const char *in_size, *out_size, *properties;
} Geometry;

#define NO_CROP "crop-left=0 crop-right=0 crop-top=0 crop-bottom=0 "

/* The fourth is high enough to have another default matrix and siting. */
static const Geometry geometries[] = {
  { "96x54", "96x54", NO_CROP },
  { "96x54", "96x54", "crop-left=3 crop-right=30 crop-top=7 crop-bottom=11" },
  { "96x54", "50x40", NO_CROP "method=lanczos" },
  { "8x580", "12x600", NO_CROP "method=bicubic" },
  { "96x54", "54x96", NO_CROP "method=area video-direction=90l" },
  { "40x900", "6x2", NO_CROP "method=bilinear video-direction=vert" },
  { "96x54", "96x54", NO_CROP "video-direction=identity" },
};

/* The effects must leave the picture as it is. */
static void
check_changes (const char *in_format, const char *out_format, const char *effects)
{
  g_autofree char *chain = g_strdup_printf (
      "cudapipeupload ! cudaprocess name=process effects=\"%s\" ! cudapipedownload", effects);
  g_autoptr (Converter) converter = converter_new_around (chain);
  guint64 compiles = 0;
  gint64 loads = 0;

  for (guint i = 0; i < G_N_ELEMENTS (geometries); i++) {
    const Geometry *geometry = &geometries[i];
    g_autofree char *from = g_strdup_printf ("%s %s", in_format, geometry->in_size);
    g_autofree char *to =
        g_strdup_printf ("%s %s pixel-aspect-ratio=1/1", out_format, geometry->out_size);
    g_autoptr (RefFrame) in = frame_from_shorthand (from, REF_NOISE);

    converter_set (converter, geometry->properties);
    gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (to));
    gst_harness_set_src_caps (converter->harness, caps_from_shorthand (from));
    g_autoptr (RefFrame) got = converter_convert (converter, in);
    assert_matches_reference (got, in, geometry->properties, to);

    gint64 loads_now = on_emulator () ? CUDAPIPE_EMULATOR (get_calls) ("cuModuleLoadData") : 0;
    if (i == 0) {
      compiles = converter_statistic (converter, "compiles");
      loads = loads_now;
    }
    assert_equals_uint64 (converter_statistic (converter, "compiles"), compiles);
    assert_equals_int64 (loads_now, loads);
  }
  fail_unless (compiles > 0);
}

static void
from_passthrough (void)
{
  check_changes ("NV12", "NV12", "");
}

static void
uncommon_formats (void)
{
  check_changes ("v210", "I422_10LE", "");
}

static void
a_mosaic (void)
{
  check_changes ("rggb", "RGBA", "");
}

static void
with_a_pixel_effect (void)
{
  check_changes ("NV12", "NV12", "lut3d");
}

static void
with_a_filter_and_a_frame_kernel (void)
{
  check_changes ("RGBA", "RGBA", "sharpen, amount=0; blur, sigma=0");
}

/* Gives whether the stream had loaded another kernel within that many frames. */
static gboolean
hold_still (gboolean live, guint n_frames)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 40x24", REF_NOISE);
  g_autoptr (Converter) converter =
      converter_new_around ("cudapipeupload ! cudaprocess name=process ! cudapipedownload");

  gst_harness_set_live (converter->harness, live);
  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand ("float32 17:11:3:1"));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand ("NV12 40x24"));
  g_autoptr (RefFrame) first = converter_convert (converter, in);
  guint64 compiles = converter_statistic (converter, "compiles");

  for (guint i = 0; i < n_frames; i++) {
    g_autoptr (RefFrame) later = converter_convert (converter, in);

    assert_same_samples (later, first, "a later frame");
    if (converter_statistic (converter, "compiles") > compiles)
      return TRUE;
    if (i > MANY_FRAMES)
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
  }
  return FALSE;
}

static void
a_still_geometry_gets_its_own_kernel_unless_a_stream_is_live (void)
{
  /* On a GPU that the build has no machine code for, the first frame waits for that kernel. */
  require_emulator ();
  fail_if (hold_still (TRUE, 2 * MANY_FRAMES));
  fail_unless (hold_still (FALSE, 50 * MANY_FRAMES));
}

TEST_MAIN (TEST (from_passthrough), TEST (uncommon_formats), TEST (a_mosaic),
    TEST (with_a_pixel_effect), TEST (with_a_filter_and_a_frame_kernel),
    TEST (a_still_geometry_gets_its_own_kernel_unless_a_stream_is_live))
