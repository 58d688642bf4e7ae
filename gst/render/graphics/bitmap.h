/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels of a graphic, on the host. A bitmap does not change once it has been filled in, so a
 * painter uploads it once. */
#pragma once

#include <glib.h>

#define CUDAPIPE_MAX_BITMAP_SIDE 32768
#define CUDAPIPE_MAX_BITMAP_PIXELS (1 << 26)

typedef struct {
  int width, height;
  gboolean premultiplied;
  guint32 *pixels; /* dense rows of 0xAARRGGBB */
} CudapipeBitmap;

/* Transparent. */
CudapipeBitmap *cudapipe_bitmap_new (
    guint width, guint height, gboolean premultiplied, GError **error);
CudapipeBitmap *cudapipe_bitmap_ref (CudapipeBitmap *bitmap);
/* Accepts NULL. */
void cudapipe_bitmap_unref (CudapipeBitmap *bitmap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeBitmap, cudapipe_bitmap_unref)

static inline gsize
cudapipe_bitmap_size (const CudapipeBitmap *bitmap)
{
  return sizeof (guint32) * bitmap->width * bitmap->height;
}
