/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that decides how a frame is converted. The structs have no padding, so two requests
 * can be compared as bytes. */
#pragma once

#include "video/placement.h"
#include "video/layout.h"

typedef enum {
  CUDAPIPE_METHOD_NEAREST,
  CUDAPIPE_METHOD_BILINEAR,
  CUDAPIPE_METHOD_BICUBIC,
  CUDAPIPE_METHOD_LANCZOS,
  CUDAPIPE_METHOD_AREA,
} CudapipeMethod;

typedef enum {
  CUDAPIPE_TONE_MAP_NONE,
  CUDAPIPE_TONE_MAP_BT2390,
} CudapipeToneMap;

typedef enum {
  CUDAPIPE_CHANNEL_ORDER_RGB,
  CUDAPIPE_CHANNEL_ORDER_BGR,
} CudapipeChannelOrder;

typedef struct {
  CudapipeFormat format;
  int width, height;
  GstVideoColorimetry colorimetry;
  gboolean cosited_x, cosited_y;
  int peak; /* of a PQ picture, in cd/m² */
  gboolean is_tensor;
} CudapipePicture;

typedef struct {
  CudapipeMethod method;
  gboolean antialias;
  guint border_color;
  GstVideoDitherMethod dither;
  GstVideoPrimariesMode primaries_mode;
  GstVideoGammaMode gamma_mode;
  CudapipeToneMap tone_map;
  float mean[3], std[3];
  CudapipeChannelOrder channel_order;
} CudapipeOptions;

typedef struct {
  CudapipePicture in, out;
  CudapipePlacement placement;
  CudapipeOptions options;
  gboolean interlaced;
  gboolean generic; /* passes with no effect use the generic kernel */
} CudapipeRequest;

/* How to frame the picture. */
typedef struct {
  int crop_left, crop_right, crop_top, crop_bottom;
  GstVideoOrientationMethod direction; /* never AUTO */
  gboolean add_borders;
} CudapipeFraming;

/* Fills in both pictures, with the defaults for what the caps leave unsaid. */
gboolean cudapipe_request_set_caps (CudapipeRequest *request, const CudapipeLayout *in,
    const GstCaps *in_caps, const CudapipeLayout *out, const GstCaps *out_caps, GError **error);

/* Fills in the placement, once the pictures and `interlaced` are set. `visible` is the part of the
 * input that a crop meta leaves. */
gboolean cudapipe_request_place (CudapipeRequest *request, const GstVideoRectangle *visible,
    const CudapipeFraming *framing, const GstVideoInfo *in, const GstVideoInfo *out,
    GError **error);

/* Whether every pixel stays where it is. */
gboolean cudapipe_placement_is_identity (
    const CudapipePlacement *placement, const CudapipePicture *in, const CudapipePicture *out);

/* Whether the output's bytes would be the input's, with no effects. */
gboolean cudapipe_request_changes_nothing (const CudapipeRequest *request);
