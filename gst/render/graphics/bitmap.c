/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/graphics/bitmap.h"

#include "cuda/fail.h"

CudapipeBitmap *
cudapipe_bitmap_new (guint width, guint height, gboolean premultiplied, GError **error)
{
  if (MIN (width, height) < 1 || MAX (width, height) > CUDAPIPE_MAX_BITMAP_SIDE ||
      width * height > CUDAPIPE_MAX_BITMAP_PIXELS) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_FRAME,
        "An overlay has %ux%u pixels, but the limits are 1 to %d a side and %d in all.", width,
        height, CUDAPIPE_MAX_BITMAP_SIDE, CUDAPIPE_MAX_BITMAP_PIXELS);
    return NULL;
  }
  CudapipeBitmap bitmap = { width, height, premultiplied,
    g_try_new0 (guint32, (gsize) width * height) };

  if (bitmap.pixels)
    return g_atomic_rc_box_dup (sizeof bitmap, &bitmap);
  g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_NO_MEMORY,
      "There is no memory for an overlay of %ux%u pixels.", width, height);
  return NULL;
}

CudapipeBitmap *
cudapipe_bitmap_ref (CudapipeBitmap *bitmap)
{
  return g_atomic_rc_box_acquire (bitmap);
}

static void
clear_bitmap (gpointer bitmap)
{
  g_free (((CudapipeBitmap *) bitmap)->pixels);
}

void
cudapipe_bitmap_unref (CudapipeBitmap *bitmap)
{
  if (bitmap)
    g_atomic_rc_box_release_full (bitmap, clear_bitmap);
}
