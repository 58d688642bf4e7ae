/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input of cudamix: its properties, and what it knows of its stream. */
#pragma once

#include "elements/process/orientation.h"
#include "render/graphics/overlays.h"
#include "render/layers/layer.h"

#include <gst/video/gstvideoaggregator.h>

/* Of the width and height properties. */
#define CUDAPIPE_MIX_MAX_LAYER_SIZE (1 << 20)

typedef enum {
  CUDAPIPE_SIZING_NONE,
  CUDAPIPE_SIZING_KEEP_ASPECT_RATIO,
} CudapipeSizing;

typedef struct {
  GstVideoRectangle box; /* xpos, ypos, width and height */
  double alpha;
  CudapipeOperator blend;
  CudapipeSizing sizing;
  CudapipeFraming framing;
  CudapipeMethod method;
} CudapipePadSettings;

/* What some caps say. It has no caps until the pad has had any. */
typedef struct {
  GstCaps *caps;
  CudapipeLayout layout;
  CudapipePicture picture;
} CudapipePadFormat;

typedef struct {
  GstVideoAggregatorPad parent;
  guint serial;       /* counts the element's pads in the order that they were requested */
  GMutex buffer_lock; /* keeps a flush from freeing the current buffer while it is being taken */

  /* Under the object lock. */
  CudapipePadSettings settings;
  char *input;
  CudapipePicture pictures[2]; /* of its frames now, and of its latest caps; 0 wide if unknown */
  CudapipePlacement shown;     /* in the last output frame; all zero if it was not drawn */

  /* The mixing thread's. */
  CudapipePadFormat format, next_format;
  GstBuffer *before_change; /* the last buffer that has `format`, while there is a next one */
  CudapipeOrientation orientation;
  CudapipeOverlays *overlays;
  GstBuffer *last_buffer; /* of the last output frame */
  GstBuffer *moved;       /* its copy, if it could not be read where it was */
} CudapipeMixPad;

GType cudapipe_mix_pad_get_type (void);

/* FALSE if the caps are of no frame that we can read. */
gboolean cudapipe_pad_format_init (CudapipePadFormat *format, GstCaps *caps, GError **error);
void cudapipe_pad_format_clear (CudapipePadFormat *format);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipePadFormat, cudapipe_pad_format_clear)

/* The rest are for the mixing thread. */

/* For caps that were checked on their way in. The frame that is being shown keeps the old caps. */
void cudapipe_mix_pad_set_caps (CudapipeMixPad *pad, GstCaps *caps);

/* A new reference to the frame to show, or NULL if there is none or it is a gap. It also makes
 * `format` that of this frame. */
GstBuffer *cudapipe_mix_pad_get_frame (CudapipeMixPad *pad);

/* The properties' values, with the direction resolved. `input` gets a copy of that name, or NULL.
 */
CudapipePadSettings cudapipe_mix_pad_get_settings (CudapipeMixPad *pad, char **input);

/* Forgets its stream, once the element has stopped. */
void cudapipe_mix_pad_reset (CudapipeMixPad *pad);
