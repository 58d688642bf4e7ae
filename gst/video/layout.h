/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What caps say about the bytes of a frame: video, a Bayer mosaic or a tensor. */
#pragma once

#include "video/format.h"

#define CUDAPIPE_MAX_DIMENSION 32768
#define CUDAPIPE_MAX_TENSOR_RANK 16
#define CUDAPIPE_LARGEST_SD_HEIGHT 576

typedef enum {
  CUDAPIPE_MEDIA_VIDEO = 1 << 0,
  CUDAPIPE_MEDIA_BAYER = 1 << 1,
  CUDAPIPE_MEDIA_TENSOR = 1 << 2,
} CudapipeMedia;

typedef struct {
  CudapipeMedia media;
  gboolean on_device; /* the caps have memory:CUDAMemory */

  /* The picture. A tensor that is not an R'G'B' or grey picture has a width of 0. Where each buffer
   * holds one field, this is the field, and `info` has the height of the frame. */
  CudapipeFormat format;
  int width, height;

  /* The bytes, with the offsets and strides of a system-memory buffer that has no video meta. A
   * mosaic is stored as a grey frame, and a tensor as one grey row. */
  GstVideoInfo info;
  guint n_planes;
  gsize row_bytes[GST_VIDEO_MAX_PLANES];
  int rows[GST_VIDEO_MAX_PLANES];
} CudapipeLayout;

gboolean cudapipe_layout_from_caps (CudapipeLayout *layout, const GstCaps *caps, GError **error);

/* The layout of one buffer. It is larger than that of the caps when a crop meta picks the picture
 * out of a larger frame. */
gboolean cudapipe_layout_for_buffer (
    CudapipeLayout *layout, const CudapipeLayout *of_caps, GstBuffer *buffer, GError **error);

/* Whether the buffer holds fields. Under mixed caps its own flag decides, and NULL holds none. */
gboolean cudapipe_buffer_is_interlaced (GstBuffer *buffer, const GstVideoInfo *info);
/* The rectangle of the buffer's crop meta, or else all of a frame of this size. `buffer` may be
 * NULL. */
GstVideoRectangle cudapipe_buffer_find_visible (GstBuffer *buffer, int width, int height);

/* The same picture as a progressive frame. Its offsets and strides are yet to be placed. */
CudapipeLayout cudapipe_layout_deinterlaced (const CudapipeLayout *layout);

gsize cudapipe_layout_longest_row (const CudapipeLayout *layout);
/* The offsets, strides and size of this frame with one pitch, and no rows between its planes. */
GstVideoInfo cudapipe_layout_with_pitch (const CudapipeLayout *layout, gsize pitch);
/* The offsets, strides and size of this frame in our device memory. */
GstVideoInfo cudapipe_layout_device_info (const CudapipeLayout *layout);

/* The siting that fixed caps state or imply. GstVideoInfo's is not to be trusted: GStreamer 1.22
 * drops it if the caps have no colorimetry, and gives no default if they have. */
GstVideoChromaSite cudapipe_chroma_site_of (const GstStructure *structure);

gsize cudapipe_layout_payload (const CudapipeLayout *layout);

/* Adds a video meta with the offsets and strides of `placed`, unless the frame is not video. */
GstVideoMeta *cudapipe_layout_add_meta (
    const CudapipeLayout *layout, GstBuffer *buffer, const GstVideoInfo *placed);

/* Whether each buffer holds one field, which caps say with a feature beside that of the memory. */
gboolean cudapipe_features_are_alternate (const GstCapsFeatures *features);
/* The features of frames, or of alternate fields, in this memory. NULL is system memory. */
GstCapsFeatures *cudapipe_features_new (const char *memory, gboolean alternate);
