/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PNG and PFM files, read as floating-point RGBA. */
#include "effects/table.h"

#include "effects/user-file.h"
#include "cuda/fail.h"

#include <math.h>
#include <png.h>

typedef struct {
  const guint8 *next;
  gsize left;
  CudapipeTable *table;
  float *pixels;
  GError **error;
} Reader;

static gboolean
allocate (Reader *reader, guint64 width, guint64 height)
{
  if (width < 1 || height < 1 || width > CUDAPIPE_MAX_IMAGE_SIDE ||
      height > CUDAPIPE_MAX_IMAGE_SIDE || width * height > CUDAPIPE_MAX_IMAGE_PIXELS)
    return CUDAPIPE_FAIL (reader->error, EFFECT,
        "the image is %" G_GUINT64_FORMAT "x%" G_GUINT64_FORMAT
        ", but the limits are 1 to %d a side and %d pixels in all",
        width, height, CUDAPIPE_MAX_IMAGE_SIDE, CUDAPIPE_MAX_IMAGE_PIXELS);

  reader->table = cudapipe_table_new (width * height, &reader->pixels, reader->error);
  if (!reader->table)
    return FALSE;
  reader->table->width = width;
  reader->table->height = height;
  return TRUE;
}

static void
on_png_error (png_structp png, const char *message)
{
  Reader *reader = png_get_error_ptr (png);

  g_set_error (
      reader->error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "the PNG is damaged: %s", message);
  png_longjmp (png, 1);
}

/* libpng warns about chunks that are not used here, such as colour profiles. */
static void
on_png_warning (png_structp png, const char *message)
{
}

static void
on_png_read (png_structp png, png_bytep data, size_t size)
{
  Reader *reader = png_get_io_ptr (png);

  if (size > reader->left)
    png_error (png, "it is cut short");
  memcpy (data, reader->next, size);
  reader->next += size;
  reader->left -= size;
}

/* Each row's big-endian 16-bit samples lie at its start, so they are widened from the end. */
static void
widen_rows (float *pixels, gsize row_length, int height)
{
  for (int y = 0; y < height; y++) {
    float *row = pixels + y * row_length;
    const guint8 *samples = (const guint8 *) row;
    for (gsize i = row_length; i-- > 0;)
      row[i] = (samples[2 * i] << 8 | samples[2 * i + 1]) / 65535.0f;
  }
}

static gboolean
decode_png (png_structp png, png_infop info, Reader *reader)
{
  png_set_read_fn (png, reader, on_png_read);
  png_set_user_limits (png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info (png, info);
  if (!allocate (reader, png_get_image_width (png, info), png_get_image_height (png, info)))
    return FALSE;

  png_set_expand_16 (png);
  png_set_gray_to_rgb (png);
  png_set_add_alpha (png, 0xffff, PNG_FILLER_AFTER);
  int passes = png_set_interlace_handling (png);
  png_read_update_info (png, info);

  gsize row_length = 4 * (gsize) reader->table->width;
  for (int pass = 0; pass < passes; pass++) {
    for (int y = 0; y < reader->table->height; y++)
      png_read_row (png, (png_bytep) (reader->pixels + y * row_length), NULL);
  }
  widen_rows (reader->pixels, row_length, reader->table->height);
  return TRUE;
}

static gboolean
read_png (Reader *reader)
{
  png_structp png =
      png_create_read_struct (PNG_LIBPNG_VER_STRING, reader, on_png_error, on_png_warning);
  png_infop info = png ? png_create_info_struct (png) : NULL;
  volatile gboolean decoded = FALSE;

  if (!info)
    g_set_error (reader->error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "libpng did not start");
  else if (setjmp (png_jmpbuf (png)) == 0)
    decoded = decode_png (png, info, reader);
  png_destroy_read_struct (&png, &info, NULL);
  return decoded;
}

static float
pfm_sample (const guint8 *bytes, gboolean little_endian)
{
  union {
    guint32 bits;
    float value;
  } sample;

  memcpy (&sample.bits, bytes, sizeof sample.bits);
  sample.bits = little_endian ? GUINT32_FROM_LE (sample.bits) : GUINT32_FROM_BE (sample.bits);
  return sample.value;
}

/* "PF" or "Pf", width, height, a number whose sign gives the byte order, and rows from the bottom.
 */
static gboolean
read_pfm (Reader *reader)
{
  const char *header = (const char *) reader->next;
  guint channels = header[1] == 'F' ? 3 : 1;
  char *end;
  guint64 width = g_ascii_strtoull (header + 2, &end, 10);
  guint64 height = g_ascii_strtoull (end, &end, 10);
  double scale = g_ascii_strtod (end, &end);

  if (scale == 0 || !isfinite (scale) || !g_ascii_isspace (*end))
    return CUDAPIPE_FAIL (reader->error, EFFECT, "the PFM header is damaged");
  if (!allocate (reader, width, height))
    return FALSE;

  gsize size = width * height * channels * sizeof (float);
  gsize left = reader->left - (end + 1 - header);
  if (left != size && !(left == size + 1 && end[0] == '\r' && end[1] == '\n'))
    return CUDAPIPE_FAIL (reader->error, EFFECT,
        "the PFM header calls for %" G_GSIZE_FORMAT " bytes of pixels, but %" G_GSIZE_FORMAT
        " follow it",
        size, left);

  const guint8 *in = reader->next + reader->left - size;
  for (guint64 y = height; y-- > 0;) {
    float *out = reader->pixels + 4 * width * y;
    for (guint64 x = 0; x < width; x++, in += channels * sizeof (float), out += 4) {
      for (guint c = 0; c < 3; c++)
        out[c] = pfm_sample (in + c % channels * sizeof (float), scale < 0);
      out[3] = 1;
    }
  }
  return TRUE;
}

static gboolean
read_image (Reader *reader)
{
  const guint8 *start = reader->next;

  if (reader->left >= 8 && png_sig_cmp (start, 0, 8) == 0)
    return read_png (reader);
  if (reader->left >= 3 && start[0] == 'P' && g_ascii_toupper (start[1]) == 'F' &&
      g_ascii_isspace (start[2]))
    return read_pfm (reader);
  return CUDAPIPE_FAIL (reader->error, EFFECT, "an image must be a PNG or PFM file");
}

CudapipeTable *
cudapipe_table_load_image (const char *path, GError **error)
{
  g_autoptr (GBytes) file = cudapipe_file_read (path, CUDAPIPE_MAX_TABLE_FILE_SIZE, error);

  if (!file)
    return NULL;

  Reader reader = { g_bytes_get_data (file, NULL), g_bytes_get_size (file), .error = error };
  if (!read_image (&reader)) {
    g_autofree char *name = g_utf8_make_valid (path, -1);
    g_prefix_error (error, "%s: ", name);
    g_clear_pointer (&reader.table, cudapipe_table_unref);
  }
  return reader.table;
}
