/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading images and .cube files. */
#include "effects/table.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <locale.h>
#include <math.h>
#include <png.h>
#include <sys/resource.h>

#define ROWS_1D "0 0.25 0.5\n1 0.75 1.5\n"
#define ROWS_3D "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"

static void
assert_entry (const CudapipeTable *table, gsize index, float r, float g, float b, float a)
{
  const float *entry = (const float *) g_bytes_get_data (table->entries, NULL) + 4 * index;

  fail_unless (entry[0] == r && entry[1] == g && entry[2] == b && entry[3] == a,
      "entry %zu is %g %g %g %g", index, entry[0], entry[1], entry[2], entry[3]);
}

/* Two rows, both the same. A palette has the colours (1, 2, 3, 4) and (5, 6, 7, 255). */
static const char *
save_png (int width, int depth, int color_type, int interlace, const char *row)
{
  FILE *file = fopen (scratch_path ("image.png"), "wb");
  png_structp png = png_create_write_struct (PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct (png);

  png_init_io (png, file);
  png_set_IHDR (png, info, width, 2, depth, color_type, interlace, 0, 0);
  png_set_gAMA (png, info, 1.0);
  if (color_type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE (png, info, (png_color[]){ { 1, 2, 3 }, { 5, 6, 7 } }, 2);
    png_set_tRNS (png, info, (png_byte[]){ 4 }, 1, NULL);
  }
  png_write_info (png, info);
  png_write_image (png, (png_bytep[]){ (png_bytep) row, (png_bytep) row });
  png_write_end (png, NULL);
  png_destroy_write_struct (&png, &info);
  fclose (file);
  return scratch_path ("image.png");
}

static void
assert_last_pixel (const char *path, float scale, int r, int g, int b, int a)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeTable) table = cudapipe_table_load_image (path, &error);

  assert_ok (table);
  fail_unless (table->width == 2 && table->height == 2);
  assert_entry (table, 3, r / scale, g / scale, b / scale, a / scale);
}

static void
every_kind_of_png_is_exact (void)
{
  for (int laced = 0; laced < 2; laced++) {
    assert_last_pixel (
        save_png (2, 8, PNG_COLOR_TYPE_RGBA, laced, "....\1\2\3\4"), 255, 1, 2, 3, 4);
    assert_last_pixel (save_png (2, 8, PNG_COLOR_TYPE_RGB, laced, "...\1\2\3"), 255, 1, 2, 3, 255);
    assert_last_pixel (save_png (2, 8, PNG_COLOR_TYPE_GA, laced, "..\7\11"), 255, 7, 7, 7, 9);
    assert_last_pixel (save_png (2, 2, PNG_COLOR_TYPE_GRAY, laced, "\x20"), 3, 2, 2, 2, 3);
    assert_last_pixel (save_png (2, 1, PNG_COLOR_TYPE_PALETTE, laced, "\x80"), 255, 1, 2, 3, 4);
    assert_last_pixel (
        save_png (2, 16, PNG_COLOR_TYPE_GRAY, laced, "..\1\2"), 65535, 258, 258, 258, 65535);
    assert_last_pixel (save_png (2, 16, PNG_COLOR_TYPE_RGBA, laced, "........\0\1\0\2\0\3\1\0"),
        65535, 1, 2, 3, 256);
  }
}

static void
pfm_is_read_from_the_bottom_in_either_byte_order (void)
{
  static const char grey[] = "Pf\n2 2\n1.0\n\0\0\0\0\xc0\x40\0\0\0\0\0\0\0\0\0\0";
  static const char color[48 + 10] = "PF\n2 2\n-1\n\0\0\0\0\0\0\0\0\0\0\0\0"
                                     "\0\0\x80\x3f\0\0\0\x40\0\0\x40\x40";

  assert_last_pixel (scratch_write_data ("a.pfm", grey, sizeof grey - 1), 1, -3, -3, -3, 1);
  assert_last_pixel (scratch_write_data ("a.pfm", color, sizeof color), 1, 1, 2, 3, 1);
}

static void
assert_image_refused (const char *path, const char *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (cudapipe_table_load_image (path, &error));
  assert_contains (error->message, path);
  assert_contains (error->message, words);
}

static void
bad_images_are_refused (void)
{
  g_autofree char *wide_row = g_malloc0 (40000);

  assert_image_refused (scratch_write ("a.jpg", "\xff\xd8\xff"), "PNG or PFM");
  assert_image_refused (scratch_write ("a.pfm", "PF\n2 2\n-1\nshort"), "calls for 48 bytes");
  assert_image_refused (scratch_write ("a.pfm", "PF\n30000 30000\n-1\n"), "limits");
  assert_image_refused (save_png (40000, 8, PNG_COLOR_TYPE_GRAY, 0, wide_row), "40000x2");
  fail_unless (truncate (save_png (2, 8, PNG_COLOR_TYPE_GRAY, 0, "ab"), 60) == 0);
  assert_image_refused (scratch_path ("image.png"), "cut short");
}

static CudapipeTable *
load_cube (const char *text)
{
  g_autoptr (GError) error = NULL;
  CudapipeTable *table = cudapipe_table_load_cube (scratch_write ("a.cube", text), &error);

  assert_ok (table);
  return table;
}

static void
assert_cubes_read_alike (void)
{
  static const char *const texts[] = {
    "LUT_1D_SIZE 2\n0 0.25 0.5\n1 0.75 1.5\n",
    "\xef\xbb\xbfTITLE \"a # b\"\r\n#\r\n\r\nLUT_1D_SIZE 2\r\n0 .25 .5\r\n1 .75 1.5\r\n",
    "title Caf\xe9\r lut_1d_size\t2 # two\r\t0.0\t2.5e-1  5E-01 \r+1. 0.75 1.5# last",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (CudapipeTable) table = load_cube (texts[i]);
    fail_unless (table->lut.size_1d == 2 && table->lut.size_3d == 0 && table->lut.max_1d[2] == 1);
    assert_entry (table, 0, 0, 0.25, 0.5, 1);
    assert_entry (table, 1, 1, 0.75, 1.5, 1);
  }
}

static void
cubes_work_as_people_save_them (void)
{
  assert_cubes_read_alike ();
}

static void
cubes_work_where_the_decimal_sign_is_a_comma (void)
{
  if (!setlocale (LC_ALL, "de_DE.UTF-8") && !setlocale (LC_ALL, "fr_FR.UTF-8"))
    skip_test ("needs the locale de_DE.UTF-8 or fr_FR.UTF-8");
  assert_cubes_read_alike ();
}

static void
domains_belong_to_the_right_table (void)
{
  g_autoptr (CudapipeTable) adobe =
      load_cube ("DOMAIN_MIN 0 -1 0\nDOMAIN_MAX 1 2 3\nLUT_3D_SIZE 2\n" ROWS_3D);
  g_autoptr (CudapipeTable) resolve =
      load_cube ("LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE -1 4\nLUT_3D_SIZE 2\n"
                 "LUT_3D_INPUT_RANGE 0 2\n" ROWS_1D ROWS_3D);

  fail_unless (adobe->lut.min_3d[1] == -1 && adobe->lut.max_3d[2] == 3);
  fail_unless (resolve->lut.min_1d[1] == -1 && resolve->lut.max_1d[0] == 4);
  fail_unless (resolve->lut.min_3d[1] == 0 && resolve->lut.max_3d[2] == 2);
  assert_entry (resolve, 3, 1, 0, 0, 1);
}

/* What a 1D table of two entries makes of an 8-bit value. */
static int
look_up (const CudapipeTable *table, int value)
{
  const float *entries = g_bytes_get_data (table->entries, NULL);
  double place =
      (value / 255.0 - table->lut.min_1d[0]) / (table->lut.max_1d[0] - table->lut.min_1d[0]);

  return lround (255 * (entries[0] + (entries[4] - entries[0]) * place));
}

static void
video_range_spans_all_ten_bit_codes (void)
{
#define HALVES "LUT_1D_SIZE 2\n0 0 0\n0.5 0.5 0.5\n"
  g_autoptr (CudapipeTable) both =
      load_cube ("LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE # a\n" HALVES);
  g_autoptr (CudapipeTable) in = load_cube ("LUT_IN_VIDEO_RANGE\n" HALVES);
  g_autoptr (CudapipeTable) shaped = load_cube (
      "LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n" ROWS_1D ROWS_3D);
  float below = -64 / 876.0, above = 959 / 876.0;

  fail_unless (look_up (both, 64) == 23 && look_up (both, 128) == 55 && look_up (both, 255) == 118);
  fail_unless (look_up (in, 0) == 8 && look_up (in, 255) == 117);
  fail_unless (shaped->lut.min_1d[1] == below && shaped->lut.max_1d[2] == above);
  fail_unless (shaped->lut.min_3d[1] == 0 && shaped->lut.max_3d[2] == 1);
  assert_entry (shaped, 1, 1, 0.75, 1.5, 1);
  assert_entry (shaped, 3, above, below, below, 1);
}

/* Whichever allocation is the first to fail. A comment makes the file large. */
static void
running_out_of_memory_is_an_error (void)
{
  g_autofree char *comment = g_strnfill (8 << 20, '#');
  g_autofree char *text = g_strconcat ("TITLE Caf\xe9\nLUT_3D_SIZE 2\n" ROWS_3D, comment, NULL);
  const char *path = scratch_write ("a.cube", text);
  g_autofree char *usage = NULL;
  struct rlimit before;
  guint n_refused = 0;

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  skip_test ("a sanitizer cannot run under an address limit");
#endif
  fail_unless (g_file_get_contents ("/proc/self/statm", &usage, NULL, NULL));
  getrlimit (RLIMIT_AS, &before);
  rlim_t used = g_ascii_strtoull (usage, NULL, 10) * sysconf (_SC_PAGESIZE);
  if (g_getenv ("MESON_EXE_WRAPPER"))
    skip_test ("qemu-user ignores an address limit");
  for (rlim_t spare = 4 << 20;; spare += 3 << 20, n_refused++) {
    g_autoptr (GError) error = NULL;

    setrlimit (RLIMIT_AS, &(struct rlimit){ used + spare, before.rlim_max });
    g_autoptr (CudapipeTable) table = cudapipe_table_load_cube (path, &error);
    setrlimit (RLIMIT_AS, &before);
    if (table)
      break;
    assert_contains (error->message, "no memory");
  }
  fail_unless (n_refused > 0);
}

static void
bad_cubes_name_the_line (void)
{
  static const char *const cases[][2] = {
    { "", "no LUT_1D_SIZE or LUT_3D_SIZE" },
    { ROWS_1D, "a.cube:1: LUT_1D_SIZE or LUT_3D_SIZE must come before" },
    { "LUT_3D_SIZE 257\n", "from 2 to 256" },
    { "LUT_3D_SIZE 2\n" ROWS_1D, "calls for 8 entries, but there are 2" },
    { "LUT_1D_SIZE 2\n" ROWS_3D, "a.cube:4: there are more than the 2" },
    { "LUT_1D_SIZE 2\n0 0 0\n0,5 0,5 0,5\n", "a.cube:3: expected 3 numbers" },
    { "LUT_1D_SIZE 2\n0 0 0 0\n1 1 1\n", "a.cube:2: expected 3 numbers" },
    { "LUT_1D_SIZE 2\n0 0 1e99\n1 1 1\n", "a.cube:2: expected 3 numbers" },
    { "LUT_1D_SIZE 2\n0 0 0\nLUT_3D_SIZE 2\n", "sizes must come before" },
    { "LUT_1D_SIZE 2\nDOMAIN_MAX 1 0 1\n" ROWS_1D, "below its maximum" },
    { "LUT_IN_VIDEO_RANGE 0\n", "a.cube:1: LUT_IN_VIDEO_RANGE takes no value" },
    { "LUT_2D_SIZE 2\n", "unknown keyword \"LUT_2D_SIZE\"" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    fail_if (cudapipe_table_load_cube (scratch_write ("a.cube", cases[i][0]), &error));
    assert_contains (error->message, cases[i][1]);
  }
}

TEST_MAIN (TEST (every_kind_of_png_is_exact),
    TEST (pfm_is_read_from_the_bottom_in_either_byte_order), TEST (bad_images_are_refused),
    TEST (cubes_work_as_people_save_them), TEST (cubes_work_where_the_decimal_sign_is_a_comma),
    TEST (domains_belong_to_the_right_table), TEST (video_range_spans_all_ten_bit_codes),
    TEST (running_out_of_memory_is_an_error), TEST (bad_cubes_name_the_line))
