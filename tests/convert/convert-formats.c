/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every format, in and out, through the kernel that takes its formats at run time. */
#include "support/converter.h"

static void
every_format_converts_to_every_other (void)
{
  const char *sizes[] = { "13x7", "8x6", "19x4", "6x9", "26x3" };
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint in = 0; in < n; in++) {
    for (guint out = 0; out < n; out++) {
      const char *size = sizes[(in + out) % G_N_ELEMENTS (sizes)];
      const char *work = in == out ? "video-direction=horiz" : "";

      check ("%s %s > %s %s | %s", formats[in].name, size, formats[out].name, size, work);
    }
  }
}

static void
every_format_works_from_one_pixel (void)
{
  const char *sizes[] = { "1x1", "2x1", "1x2", "3x3", "5x2", "7x1" };
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint i = 0; i < n; i++) {
    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
      check_pattern (s % 2 ? REF_EXTREMES : REF_NOISE, "%s %s > %s %s", formats[i].name, sizes[s],
          formats[(i + 7 * s + 3) % n].name, sizes[s]);
    }
  }
}

static void
every_format_scales (void)
{
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint i = 0; i < n; i++) {
    check ("%s 37x22 > %s 15x31", formats[i].name, formats[(i + 11) % n].name);
    check ("%s 14x25 > %s 33x10 | method=lanczos", formats[i].name, formats[i].name);
  }
}

static gboolean
hold_the_same_samples (const RefFormat *a, const RefFormat *b)
{
  return a->depth == b->depth && a->group_width == b->group_width &&
      a->group_height == b->group_height && ref_format_is_yuv (a) == ref_format_is_yuv (b) &&
      ref_format_is_gray (a) == ref_format_is_gray (b);
}

static void
repack (const RefFormat *from, const RefFormat *to, const char *fields)
{
  g_autofree char *in_caps =
      g_strdup_printf ("%s 37x11 %s", from->name, ref_format_is_yuv (from) ? fields : "");
  g_autofree char *what = g_strdup_printf ("%s > %s", in_caps, to->name);
  g_autoptr (RefFrame) in = frame_from_shorthand (in_caps, REF_NOISE);
  g_autoptr (Converter) converter = converter_new (in_caps, to->name, "");
  g_autoptr (RefFrame) out = converter_convert (converter, in);

  assert_same_samples (out, in, what);
}

static void
repacking_is_lossless (void)
{
  const char *fields[] = { "", "chroma-site=mpeg2 colorimetry=bt2020",
    "chroma-site=dv colorimetry=1:3:5:1", "interlace-mode=interleaved" };
  guint n;
  const RefFormat *formats = ref_formats (&n);

  use_generic_kernels ();
  for (guint in = 0; in < n; in++) {
    for (guint out = 0; out < n; out++) {
      if (in != out && hold_the_same_samples (&formats[in], &formats[out]))
        repack (&formats[in], &formats[out], fields[(in + out) % G_N_ELEMENTS (fields)]);
    }
  }
}

static void
a_deeper_format_gives_every_code_back (void)
{
  const char *trips[][2] = { { "NV12", "P016_LE" }, { "YUY2", "v210" }, { "RGBA", "RGBA64_BE" },
    { "P010_10LE", "I420_12LE" }, { "GRAY8", "RGB" }, { "GRAY16_LE", "ARGB64" } };

  use_generic_kernels ();
  for (guint i = 0; i < G_N_ELEMENTS (trips); i++) {
    g_autofree char *shallow = g_strconcat (trips[i][0], " 67x31", NULL);
    g_autofree char *deep = g_strconcat (trips[i][1], " 67x31", NULL);
    g_autoptr (Converter) there = converter_new (shallow, deep, "");
    g_autoptr (Converter) back = converter_new (deep, shallow, "");
    g_autoptr (RefFrame) in = frame_from_shorthand (shallow, REF_NOISE);
    g_autoptr (RefFrame) middle = converter_convert (there, in);
    g_autoptr (RefFrame) out = converter_convert (back, middle);

    assert_same_samples (out, in, shallow);
  }
}

static void
every_mosaic_is_demosaicked (void)
{
  const char *patterns[] = { "rggb", "grbg", "gbrg", "bggr" };
  const char *depths[] = { "", "10le", "10be", "12le", "12be", "14le", "14be", "16le", "16be" };
  const char *sizes[] = { "1x1", "2x2", "3x2", "2x5", "4x4" };

  use_generic_kernels ();
  for (guint p = 0; p < G_N_ELEMENTS (patterns); p++) {
    for (guint d = 0; d < G_N_ELEMENTS (depths); d++)
      check ("%s%s 21x10 > ARGB64 21x10", patterns[p], depths[d]);
    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++)
      check ("%s %s > RGB %s", patterns[p], sizes[s], sizes[s]);
    check ("%s 40x30 > NV12 17x50 | crop-left=1 crop-top=3 video-direction=90r", patterns[p]);
  }
}

TEST_MAIN (TEST (every_format_converts_to_every_other), TEST (every_format_works_from_one_pixel),
    TEST (every_format_scales), TEST (repacking_is_lossless),
    TEST (a_deeper_format_gives_every_code_back), TEST (every_mosaic_is_demosaicked))
