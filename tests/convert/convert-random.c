/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded combinations of everything that the other conversion tests take one at a time.
 * CUDAPIPE_TEST_CONVERSIONS=N runs N of each kind, for a longer search. */
#include "support/converter.h"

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

static void
append_caps (GString *text, GRand *random, int width, int height)
{
  guint n_formats;
  const RefFormat *formats = ref_formats (&n_formats);
  const RefFormat *format = &formats[g_rand_int_range (random, 0, (int) n_formats)];

  g_string_append (text, format->name);
  if (width)
    g_string_append_printf (text, " %dx%d", width, height);
  if (ref_format_is_yuv (format)) {
    g_string_append (text, PICK (random, "", " chroma-site=mpeg2", " chroma-site=cosited"));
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
check_random_conversion (GRand *random)
{
  g_autoptr (GString) text = g_string_new (NULL);
  int width = random_length (random), height = random_length (random);
  int out_width = one_in (random, 4) ? 0 : random_length (random),
      out_height = random_length (random);
  gboolean interlaced = one_in (random, 4);

  if (one_in (random, 12))
    g_string_append_printf (text, "%s %dx%d", PICK (random, "bggr", "grbg14be"), width, height);
  else
    append_caps (text, random, width, height);
  g_string_append (text, interlaced ? " interlace-mode=interleaved > " : " > ");
  append_caps (text, random, out_width, out_height);
  g_string_append (text, PICK (random, "", "", " pixel-aspect-ratio=1/1"));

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
  check ("%s", text->str);
}

static void
check_random_conversions (guint32 seed, long count)
{
  const char *wanted = g_getenv ("CUDAPIPE_TEST_CONVERSIONS");
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (long i = wanted ? strtol (wanted, NULL, 10) : count; i > 0; i--)
    check_random_conversion (random);
}

static void
generic_kernel (void)
{
  use_generic_kernels ();
  check_random_conversions (1, 300);
}

static void
specialized_kernels (void)
{
  check_random_conversions (2, 24);
}

TEST_MAIN (TEST (generic_kernel), TEST (specialized_kernels))
