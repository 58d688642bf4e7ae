/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/graphics/painter.h"

#include "render/color.h"
#include "render/lone-kernel.h"

struct CudapipePainter {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeLoneKernel kernel;

  GArray *graphics;
  GPtrArray *bitmaps;   /* one for each graphic, or NULL */
  GHashTable *uploaded; /* the CudapipeArea of each bitmap that is on the GPU */
  CudapipeArea list;
  GByteArray *listed; /* what is in that area */
};

CudapipePainter *
cudapipe_painter_new (const CudapipeStream *stream)
{
  CudapipePainter *painter = g_new0 (CudapipePainter, 1);

  painter->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&painter->workspace, &painter->stream);
  painter->graphics = g_array_new (FALSE, FALSE, sizeof (CudapipeGraphic));
  painter->listed = g_byte_array_new ();
  painter->bitmaps = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_bitmap_unref);
  painter->uploaded =
      g_hash_table_new_full (NULL, NULL, (GDestroyNotify) cudapipe_bitmap_unref, g_free);
  return painter;
}

/* Takes the areas of the bitmaps that this frame lacks. */
static GArray *
take_stale_areas (CudapipePainter *painter)
{
  GArray *stale = g_array_new (FALSE, FALSE, sizeof (CudapipeArea));
  g_autoptr (GHashTable) wanted = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer bitmap, area;

  for (guint i = 0; i < painter->bitmaps->len; i++)
    g_hash_table_add (wanted, painter->bitmaps->pdata[i]);
  g_hash_table_iter_init (&iter, painter->uploaded);
  while (g_hash_table_iter_next (&iter, &bitmap, &area)) {
    if (!g_hash_table_contains (wanted, bitmap)) {
      g_array_append_vals (stale, area, 1);
      g_hash_table_iter_remove (&iter);
    }
  }
  return stale;
}

/* Takes the array. */
static void
release_areas (CudapipePainter *painter, GArray *areas)
{
  for (guint i = 0; i < areas->len; i++)
    cudapipe_workspace_release (&painter->workspace, &g_array_index (areas, CudapipeArea, i));
  g_array_unref (areas);
}

void
cudapipe_painter_free (CudapipePainter *painter)
{
  cudapipe_painter_begin_frame (painter);
  release_areas (painter, take_stale_areas (painter));
  cudapipe_workspace_release (&painter->workspace, &painter->list);
  cudapipe_lone_kernel_release (&painter->kernel, &painter->workspace);
  cudapipe_workspace_clear (&painter->workspace);
  g_hash_table_unref (painter->uploaded);
  g_ptr_array_unref (painter->bitmaps);
  g_byte_array_unref (painter->listed);
  g_array_unref (painter->graphics);
  g_object_unref (painter->stream.context);
  g_free (painter);
}

void
cudapipe_painter_begin_frame (CudapipePainter *painter)
{
  g_array_set_size (painter->graphics, 0);
  g_ptr_array_set_size (painter->bitmaps, 0);
}

void
cudapipe_painter_add (
    CudapipePainter *painter, const CudapipeGraphic *graphic, CudapipeBitmap *bitmap)
{
  if (graphic->left >= graphic->right || graphic->top >= graphic->bottom || graphic->color[3] <= 0)
    return;
  g_array_append_vals (painter->graphics, graphic, 1);
  g_ptr_array_add (painter->bitmaps, bitmap ? cudapipe_bitmap_ref (bitmap) : NULL);
}

gboolean
cudapipe_painter_is_empty (const CudapipePainter *painter)
{
  return painter->graphics->len == 0;
}

gboolean
cudapipe_painter_prepare (CudapipePainter *painter, guint *n_loaded, GError **error)
{
  return cudapipe_lone_kernel_load (
      &painter->kernel, painter->stream.context, "graphics", "paint", n_loaded, error);
}

/* A clock has a new bitmap in every frame, which takes over the memory of the last. */
static const CudapipeArea *
find_on_gpu (CudapipePainter *painter, CudapipeBitmap *bitmap, GArray *stale, GError **error)
{
  CudapipeArea *found = g_hash_table_lookup (painter->uploaded, bitmap), area = { 0 };
  gsize size = cudapipe_bitmap_size (bitmap);

  if (found)
    return found;
  for (guint i = 0; i < stale->len && !area.allocation; i++) {
    if (g_array_index (stale, CudapipeArea, i).allocation->size >= size) {
      area = g_array_index (stale, CudapipeArea, i);
      g_array_remove_index_fast (stale, i);
    }
  }
  if (!cudapipe_workspace_upload (&painter->workspace, &area, bitmap->pixels, size, error)) {
    cudapipe_workspace_release (&painter->workspace, &area);
    return NULL;
  }
  found = g_memdup2 (&area, sizeof area);
  g_hash_table_insert (painter->uploaded, cudapipe_bitmap_ref (bitmap), found);
  return found;
}

static gboolean
upload_bitmaps (CudapipePainter *painter, GError **error)
{
  GArray *stale = take_stale_areas (painter);
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < painter->graphics->len; i++) {
    CudapipeGraphic *graphic = &g_array_index (painter->graphics, CudapipeGraphic, i);
    CudapipeBitmap *bitmap = painter->bitmaps->pdata[i];
    const CudapipeArea *area = bitmap ? find_on_gpu (painter, bitmap, stale, error) : NULL;

    ok = area || !bitmap;
    if (area) {
      graphic->pixels = (const unsigned *) area->allocation->data;
      graphic->width = bitmap->width;
      graphic->height = bitmap->height;
      graphic->premultiplied = bitmap->premultiplied;
    }
  }
  release_areas (painter, stale);
  return ok;
}

static CudapipeAffineArg
find_encoding (const CudapipeCanvas *canvas)
{
  const CudapipeFormat *format = &canvas->picture->format;
  CudapipeAffine encoder = cudapipe_color_encoder (canvas->picture, canvas->options);
  gboolean is_fraction = format->word_size > 1 && format->packing < CUDAPIPE_PACKING_HALF;
  double scale = is_fraction ? (1 << format->components[0].depth) - 1 : 1;
  CudapipeAffineArg encoding = { 0 };

  for (int i = 0; i < 12; i++)
    encoding.rows[i / 4][i % 4] = encoder.rows[i / 4][i % 4] * scale;
  return encoding;
}

static CudapipePaintArg
describe_canvas (const CudapipeCanvas *canvas)
{
  const CudapipePicture *picture = canvas->picture;
  const CudapipeFormat *format = &picture->format;
  CudapipePaintArg paint = {
    .format = *format,
    .width = picture->width,
    .height = picture->height,
    .chroma_rows = cudapipe_format_rows (
        format, format->components[1].plane, picture->height, canvas->interlaced),
    .chroma_x = picture->cosited_x ? CUDAPIPE_CHROMA_COSITED : CUDAPIPE_CHROMA_CENTRED,
    .chroma_y = picture->cosited_y ? CUDAPIPE_CHROMA_COSITED : CUDAPIPE_CHROMA_CENTRED,
    .interleaved = canvas->interlaced && format->sub_y,
    .field = canvas->field,
    .primaries = gst_video_color_primaries_to_iso (picture->colorimetry.primaries),
    .transfer = gst_video_transfer_function_to_iso (picture->colorimetry.transfer),
    .encode = find_encoding (canvas),
  };

  if (canvas->interlaced || canvas->field)
    paint.chroma_y = CUDAPIPE_CHROMA_FIELD;
  if (picture->is_tensor && canvas->options->channel_order == CUDAPIPE_CHANNEL_ORDER_BGR) {
    paint.format.components[0] = format->components[2];
    paint.format.components[2] = format->components[0];
  }
  for (guint plane = 0; plane < cudapipe_format_n_planes (format); plane++) {
    /* A tensor's planes are dense, and its buffer knows nothing of them. */
    gsize pitch = picture->is_tensor ? cudapipe_format_row_bytes (format, plane, picture->width)
                                     : canvas->planes->pitch[plane];

    paint.pitches[plane] = pitch;
    paint.planes[plane] =
        (char *) (picture->is_tensor ? canvas->planes->data[0] + plane * pitch * picture->height
                                     : canvas->planes->data[plane]);
  }
  return paint;
}

/* `bounds` is a rectangle around all the graphics. */
static gboolean
launch (CudapipePainter *painter, const CudapipeCanvas *canvas, const CudapipeGraphic *bounds,
    CUdeviceptr graphics, guint count, GError **error)
{
  CudapipePaintArg paint = describe_canvas (canvas);
  int lines = canvas->field ? 2 : 1;
  /* A chroma sample may depend on the two pixels before its own, and two fields share four rows. */
  int left = MAX (bounds->left, 0), right = MIN (bounds->right + 2, paint.width);
  int top = GST_ROUND_DOWN_4 (MAX (bounds->top, 0) / lines);
  int bottom = GST_ROUND_UP_4 (MIN (bounds->bottom / lines + 2, paint.height));

  if (left >= right || top >= bottom)
    return TRUE;
  paint.first_x = left >> paint.format.sub_x;
  paint.first_y = top >> paint.format.sub_y;
  int across =
      (((right - 1) >> paint.format.sub_x) - paint.first_x) / CUDAPIPE_PAINT_BLOCK_WIDTH + 1;
  int down =
      (((bottom - 1) >> paint.format.sub_y) - paint.first_y) / CUDAPIPE_PAINT_BLOCK_HEIGHT + 1;

  for (guint done = 0; done < count; done += paint.count) {
    paint.graphics = (const CudapipeGraphic *) graphics + done;
    paint.count = MIN (count - done, CUDAPIPE_GRAPHICS_PER_LAUNCH);
    if (!CUDAPIPE_CALL (error, cuLaunchKernel, painter->kernel.function, across, down, 1,
            CUDAPIPE_PAINT_BLOCK_WIDTH * CUDAPIPE_PAINT_BLOCK_HEIGHT, 1, 1, 0,
            painter->stream.handle, (gpointer[]){ &paint }, NULL))
      return FALSE;
  }
  return TRUE;
}

gboolean
cudapipe_painter_queue (CudapipePainter *painter, const CudapipeCanvas *canvas, GError **error)
{
  if (cudapipe_painter_is_empty (painter))
    return TRUE;

  CudapipeGraphic bounds = g_array_index (painter->graphics, CudapipeGraphic, 0);
  for (guint i = 1; i < painter->graphics->len; i++) {
    const CudapipeGraphic *graphic = &g_array_index (painter->graphics, CudapipeGraphic, i);

    bounds = (CudapipeGraphic){ MIN (bounds.left, graphic->left), MIN (bounds.top, graphic->top),
      MAX (bounds.right, graphic->right), MAX (bounds.bottom, graphic->bottom) };
  }
  return upload_bitmaps (painter, error) &&
      cudapipe_workspace_update (&painter->workspace, &painter->list, painter->listed,
          painter->graphics->data, painter->graphics->len * sizeof (CudapipeGraphic), error) &&
      launch (painter, canvas, &bounds, painter->list.pointer, painter->graphics->len, error);
}

gboolean
cudapipe_painter_queue_from_device (CudapipePainter *painter, const CudapipeCanvas *canvas,
    CUdeviceptr graphics, guint count, GError **error)
{
  static const CudapipeGraphic everywhere = { 0, 0, CUDAPIPE_MAX_DIMENSION,
    CUDAPIPE_MAX_DIMENSION };

  return launch (painter, canvas, &everywhere, graphics, count, error);
}

void
cudapipe_painter_end_frame (CudapipePainter *painter, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&painter->workspace, end);
}
