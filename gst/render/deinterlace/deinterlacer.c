/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/deinterlace/deinterlacer.h"

static CudapipeDeinterlaceArg
describe_words (const CudapipeFormat *format)
{
  const CudapipeComponent *first = &format->components[0];
  CudapipeDeinterlaceArg argument = { .word_size = format->word_size,
    .depth = first->depth,
    .shift = first->shift,
    .big_endian = format->packing == CUDAPIPE_PACKING_BIG_ENDIAN,
    .used = G_MAXUINT32 };

  if (format->packing == CUDAPIPE_PACKING_V210)
    argument.used >>= 2;
  else if (format->word_size == 2)
    argument.used = 0x10001 * (((1U << first->depth) - 1) << first->shift);
  else if (first->step == 4 && !format->components[3].depth)
    argument.filler = format->components[1].offset == 1 ? 0xFF000000 : 0xFF;
  return argument;
}

/* `n_rows` are those of the whole frame. A plane of one row has to serve as both fields. */
static CudapipeFieldRows
find_rows (const CudapipeLayout *layout, const CudapipePlanes *planes, guint plane, int n_rows,
    gboolean bottom)
{
  const char *data = (const char *) planes->data[plane];
  gint64 pitch = planes->pitch[plane];
  int own_rows = MAX ((n_rows + !bottom) / 2, 1);

  if (layout->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return (CudapipeFieldRows){ data, pitch, MIN (own_rows, layout->rows[plane]) };
  return (CudapipeFieldRows){ data + (bottom && n_rows > 1 ? pitch : 0), 2 * pitch, own_rows };
}

/* At either end of a stream, time is mirrored. */
static const CudapipePlanes *
find_field (const CudapipeFieldPlanes *fields, int place)
{
  return fields->planes[place] ? fields->planes[place]
                               : fields->planes[CUDAPIPE_WINDOW_FIELDS - 1 - place];
}

gboolean
cudapipe_deinterlace (CudapipePrepass *prepass, const CudapipeFieldPlanes *fields,
    const CudapipePlanes *out, GError **error)
{
  const CudapipeLayout *layout = fields->layout;
  CudapipeLayout whole = cudapipe_layout_deinterlaced (layout);
  CudapipeDeinterlaceArg argument = describe_words (&layout->format);
  gsize block_bytes = (gsize) CUDAPIPE_DEINTERLACE_THREADS_X * CUDAPIPE_DEINTERLACE_THREAD_BYTES;

  argument.bottom = fields->parity == CUDAPIPE_PARITY_BOTTOM;
  argument.alone = !find_field (fields, 0) || !find_field (fields, 1);
  for (guint p = 0; p < whole.n_planes; p++) {
    CudapipeDeinterlacePlane *plane = &argument.planes[p];

    *plane = (CudapipeDeinterlacePlane){ .out = (char *) out->data[p],
      .out_pitch = out->pitch[p],
      .row_bytes = whole.row_bytes[p],
      .n_rows = whole.rows[p] };
    for (int i = 0; i < CUDAPIPE_WINDOW_FIELDS; i++) {
      int place = argument.alone ? CUDAPIPE_MIDDLE_FIELD : i;

      plane->fields[i] = find_rows (
          layout, find_field (fields, place), p, whole.rows[p], argument.bottom ^ (place % 2));
    }
  }
  return cudapipe_prepass_launch (prepass, CUDAPIPE_PREPASS_DEINTERLACE,
      (guint[]){ (cudapipe_layout_longest_row (&whole) - 1) / block_bytes + 1,
          (whole.height - 1) / (2 * CUDAPIPE_DEINTERLACE_THREADS_Y) + 1, whole.n_planes },
      (guint[]){ CUDAPIPE_DEINTERLACE_THREADS_X, CUDAPIPE_DEINTERLACE_THREADS_Y }, &argument,
      error);
}
