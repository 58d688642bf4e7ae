/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded combinations of everything that the other conversion tests take one at a time.
 * CUDAPIPE_TEST_CONVERSIONS=N runs N of each kind, for a longer search. */
#include "support/converter.h"
#include "support/ledger.h"

#include <stdlib.h>

#define PICK(random, ...) \
  pick (random, (const char *[]){ __VA_ARGS__ }, G_N_ELEMENTS (((const char *[]){ __VA_ARGS__ })))

static const char *
pick (GRand *random, const char **choices, int n_choices)
{
  return choices[g_rand_int_range (random, 0, n_choices)];
}

static gboolean
one_in (GRand *random, int n)
{
  return g_rand_int_range (random, 0, n) == 0;
}

static int
random_length (GRand *random)
{
  return g_rand_int_range (random, 1, one_in (random, 4) ? 12 : 200);
}

typedef enum {
  ALL_FORMATS,
  COMMON_FORMATS, /* those of the prebuilt kernel */
} Formats;

static void
append_caps (GString *text, GRand *random, Formats which, int width, int height)
{
  gboolean is_input = text->len == 0;
  guint n_formats;
  const RefFormat *formats = ref_formats (&n_formats);
  const RefFormat *format = &formats[g_rand_int_range (random, 0, (int) n_formats)];

  /* An x byte that passes through is not made opaque, so no such format is on both sides. */
  if (which == COMMON_FORMATS)
    format = ref_format_find (PICK (random, "NV12", "NV12", "NV21", "I420", "YV12", "P010_10LE",
        "YUY2", "UYVY", "YVYU", "RGBA", "BGRA", "ARGB", "ABGR", "RGB", "BGR",
        is_input ? "BGRx" : "RGBx", is_input ? "xRGB" : "xBGR"));
  g_string_append (text, format->name);
  if (width)
    g_string_append_printf (text, " %dx%d", width, height);
  if (ref_format_is_yuv (format)) {
    g_string_append (text,
        PICK (
            random, "", " chroma-site=mpeg2", which == ALL_FORMATS ? " chroma-site=cosited" : ""));
    g_string_append (text, PICK (random, "", " colorimetry=bt709", " colorimetry=1:4:5:1"));
  }
}

static void
append_crop (GString *text, GRand *random, const char *first, const char *second, int length)
{
  if (one_in (random, 3)) {
    int before = g_rand_int_range (random, 0, (length + 1) / 2);
    int after = g_rand_int_range (random, 0, (length + 1) / 2);

    g_string_append_printf (text, " crop-%s=%d crop-%s=%d", first, before, second, after);
  }
}

static void
append_tensor (GString *text, GRand *random, int width, int height)
{
  g_string_append (text, PICK (random, "float32", "float16", "uint8"));
  g_string_append_printf (
      text, one_in (random, 2) ? " 3:%d:%d:1" : " %d:%d:3:1", width + 3, height);
}

static char *
make_conversion (GRand *random, Formats which)
{
  GString *text = g_string_new (NULL);
  int width = random_length (random), height = random_length (random);
  int out_width = one_in (random, 4) ? 0 : random_length (random),
      out_height = random_length (random);
  gboolean interlaced = one_in (random, 4);

  /* Simple ratios and whole blocks have samplers of their own, and would hardly come by chance. */
  if (one_in (random, 3)) {
    int from = g_rand_int_range (random, 1, 5), to = g_rand_int_range (random, 1, 5);
    int across = g_rand_int_range (random, 1, 25) * 2, down = g_rand_int_range (random, 1, 25);

    width = across * from, height = down * from;
    out_width = across * to, out_height = down * to;
  }

  if (which == ALL_FORMATS && one_in (random, 12))
    g_string_append_printf (text, "%s %dx%d", PICK (random, "bggr", "grbg14be"), width, height);
  else
    append_caps (text, random, which, width, height);
  g_string_append (text, interlaced ? " interlace-mode=interleaved > " : " > ");
  if (which == COMMON_FORMATS && !interlaced && one_in (random, 5)) {
    append_tensor (text, random, out_width, out_height);
  } else {
    append_caps (text, random, which, out_width, out_height);
    g_string_append (text, PICK (random, "", "", " pixel-aspect-ratio=1/1"));
  }
  g_string_append (text, " | border-color=0xc0d04020 method=");
  g_string_append (text, PICK (random, "nearest", "bilinear", "bicubic", "lanczos", "area"));
  g_string_append (text, PICK (random, "", "", " antialias=false"));
  if (one_in (random, 2)) {
    g_string_append (text, " video-direction=");
    g_string_append (text,
        interlaced || one_in (random, 2) ? PICK (random, "180", "horiz", "vert")
                                         : PICK (random, "90r", "90l", "ul-lr", "ur-ll"));
  }
  append_crop (text, random, "left", "right", width);
  append_crop (text, random, "top", "bottom", height);
  return g_string_free (text, FALSE);
}

static void
for_each_conversion (
    Formats which, guint32 seed, long count, void (*visit) (const char *conversion))
{
  const char *wanted = g_getenv ("CUDAPIPE_TEST_CONVERSIONS");
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (long i = wanted ? strtol (wanted, NULL, 10) : count; i > 0; i--) {
    g_autofree char *conversion = make_conversion (random, which);
    visit (conversion);
  }
}

/* For conversions that each need a compile, which takes the emulator seconds. */
static long
as_many_as_there_is_time_for (guint count)
{
  return on_emulator () ? test_length (count / 2, count) : count;
}

static void
check_against_reference (const char *conversion)
{
  check ("%s", conversion);
}

static void
generic_kernel (void)
{
  use_kernels ("generic");
  for_each_conversion (ALL_FORMATS, 1, 300, check_against_reference);
}

static void
specialized_kernels (void)
{
  use_kernels ("specialized");
  for_each_conversion (ALL_FORMATS, 2, as_many_as_there_is_time_for (24), check_against_reference);
}

static void
general_kernels (void)
{
  use_kernels ("general");
  for_each_conversion (ALL_FORMATS, 3, as_many_as_there_is_time_for (12), check_against_reference);
}

static void
common_kernel (void)
{
  use_kernels ("general");
  for_each_conversion (COMMON_FORMATS, 4, 500, check_against_reference);
}

static void
compare_kernels (const char *conversion)
{
  g_auto (GStrv) parts = g_regex_split_simple (" [>|] ", conversion, 0, 0);
  g_autoptr (RefFrame) in = frame_from_shorthand (parts[0], REF_NOISE);
  RefFrame *outputs[2];

  for (int i = 0; i < 2; i++) {
    use_kernels (i ? "specialized" : "general");
    g_autoptr (Converter) converter = converter_new (parts[0], parts[1], parts[2] ? parts[2] : "");
    outputs[i] = converter_convert (converter, in);
  }
  assert_same_samples (outputs[0], outputs[1], conversion);
  ref_frame_free (outputs[0]);
  ref_frame_free (outputs[1]);
}

/* A stream changes from one to the other whenever the compiler happens to be done. */
static void
the_common_and_the_specialized_kernels_give_the_same_bytes (void)
{
  for_each_conversion (COMMON_FORMATS, 5, as_many_as_there_is_time_for (10), compare_kernels);
  compare_kernels ("NV12 288x72 chroma-site=mpeg2 > RGBA 144x36 | method=lanczos");
  compare_kernels ("BGRx 300x90 > NV12 200x60 chroma-site=mpeg2");
  compare_kernels ("I420 150x46 > NV12 300x92 | method=bicubic");
  compare_kernels ("NV12 300x90 chroma-site=mpeg2 > BGRA");
  compare_kernels ("NV12 301x37 chroma-site=mpeg2 > float32 301:37:3:1");
  compare_kernels ("NV12 301x91 chroma-site=mpeg2 > NV12 134x40 chroma-site=mpeg2");
  compare_kernels ("RGB 300x90 > NV12 71x23 chroma-site=mpeg2 | antialias=false");
  compare_kernels ("UYVY 300x90 > NV12 chroma-site=mpeg2");
  compare_kernels ("P010_10LE 300x90 > I420");
  compare_kernels ("BGRx 301x91 > P010_10LE chroma-site=mpeg2");
}

TEST_MAIN (TEST (generic_kernel), TEST (specialized_kernels), TEST (general_kernels),
    TEST (common_kernel), TEST (the_common_and_the_specialized_kernels_give_the_same_bytes))
