/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/deinterlace/deinterlacer.h"

#include "memory/copy.h"
#include "render/lone-kernel.h"

struct CudapipeDeinterlacer {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeLoneKernel kernel;
  CudapipeArea frame;
};

CudapipeDeinterlacer *
cudapipe_deinterlacer_new (const CudapipeStream *stream)
{
  CudapipeDeinterlacer *deinterlacer = g_new0 (CudapipeDeinterlacer, 1);

  deinterlacer->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&deinterlacer->workspace, &deinterlacer->stream);
  return deinterlacer;
}

void
cudapipe_deinterlacer_free (CudapipeDeinterlacer *deinterlacer)
{
  cudapipe_workspace_release (&deinterlacer->workspace, &deinterlacer->frame);
  cudapipe_lone_kernel_release (&deinterlacer->kernel, &deinterlacer->workspace);
  cudapipe_workspace_clear (&deinterlacer->workspace);
  g_object_unref (deinterlacer->stream.context);
  g_free (deinterlacer);
}

gboolean
cudapipe_deinterlacer_prepare (CudapipeDeinterlacer *deinterlacer, guint *n_loaded, GError **error)
{
  return cudapipe_lone_kernel_load (&deinterlacer->kernel, deinterlacer->stream.context,
      "deinterlace", "deinterlace", n_loaded, error);
}

gboolean
cudapipe_deinterlacer_reserve_frame (CudapipeDeinterlacer *deinterlacer,
    const CudapipeLayout *layout, CudapipePlanes *planes, GError **error)
{
  CudapipeLayout whole = cudapipe_layout_deinterlaced (layout);
  GstVideoInfo placed = cudapipe_layout_device_info (&whole);

  if (!cudapipe_workspace_reserve (
          &deinterlacer->workspace, &deinterlacer->frame, placed.size, error))
    return FALSE;
  *planes = cudapipe_planes_at (
      deinterlacer->frame.allocation->data, &placed, whole.n_planes, deinterlacer->stream.context);
  return TRUE;
}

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
cudapipe_deinterlacer_queue (CudapipeDeinterlacer *deinterlacer, const CudapipeFieldPlanes *fields,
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
  return CUDAPIPE_CALL (error, cuLaunchKernel, deinterlacer->kernel.function,
      (cudapipe_layout_longest_row (&whole) - 1) / block_bytes + 1,
      (whole.height - 1) / (2 * CUDAPIPE_DEINTERLACE_THREADS_Y) + 1, whole.n_planes,
      CUDAPIPE_DEINTERLACE_THREADS_X, CUDAPIPE_DEINTERLACE_THREADS_Y, 1, 0,
      deinterlacer->stream.handle, (gpointer[]){ &argument }, NULL);
}

void
cudapipe_deinterlacer_end_frame (CudapipeDeinterlacer *deinterlacer, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&deinterlacer->workspace, end);
}
