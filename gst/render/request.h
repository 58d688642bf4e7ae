/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that decides how a frame is converted. The structs have no padding, so two requests
 * can be compared as bytes. */
#pragma once

#include "video/placement.h"
#include "video/layout.h"

typedef enum {
  CUDAPIPE_TONE_MAP_NONE,
  CUDAPIPE_TONE_MAP_BT2390,
} CudapipeToneMap;

typedef enum {
  CUDAPIPE_CHANNEL_ORDER_RGB,
  CUDAPIPE_CHANNEL_ORDER_BGR,
} CudapipeChannelOrder;

/* The codes that limited-range output is held to. */
typedef enum {
  CUDAPIPE_LEGALIZE_NONE,
  CUDAPIPE_LEGALIZE_RESERVED, /* all but SDI's timing codes: 1..254 at 8 bits, 4..1019 at 10 */
  CUDAPIPE_LEGALIZE_NOMINAL,  /* 16..235, and 16..240 for chroma, scaled to the depth */
} CudapipeLegalize;

typedef enum {
  CUDAPIPE_ALPHA_MODE_INDEPENDENT,
  CUDAPIPE_ALPHA_MODE_WEIGHTED, /* scaling weights each pixel's colour by its alpha */
} CudapipeAlphaMode;

/* Which lines of a frame a field holds. The top field has the even ones. */
typedef enum {
  CUDAPIPE_PARITY_NONE,
  CUDAPIPE_PARITY_TOP,
  CUDAPIPE_PARITY_BOTTOM,
} CudapipeParity;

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
  int hdr_peak; /* of an HDR input, in cd/m²; 0 leaves it to the input's caps */
  CudapipeLegalize legalize;
  CudapipeAlphaMode alpha_mode;
  float mean[3], std[3];
  CudapipeChannelOrder channel_order;
} CudapipeOptions;

typedef struct {
  CudapipePicture in, out;
  CudapipePlacement placement;
  CudapipeOptions options;
  gboolean interlaced; /* both pictures hold two fields, line by line */
  /* Unless it is NONE, both pictures are this one field, and the placement is in its lines. */
  CudapipeParity field;
  gboolean is_mixed; /* `interlaced` may change from one frame of the stream to the next */
} CudapipeRequest;

/* How to frame the picture. */
typedef struct {
  int crop_left, crop_right, crop_top, crop_bottom;
  GstVideoOrientationMethod direction; /* never AUTO */
  gboolean add_borders;
} CudapipeFraming;

/* Refuses a tensor that holds no picture. Gives the colorimetry that its caps name, or zeros. */
gboolean cudapipe_check_tensor_picture (const CudapipeLayout *layout, const GstStructure *tensor,
    GstVideoColorimetry *stated, GError **error);

/* Fills in both pictures, with the defaults for what the caps leave unsaid. */
gboolean cudapipe_request_set_caps (CudapipeRequest *request, const CudapipeLayout *in,
    const GstCaps *in_caps, const CudapipeLayout *out, const GstCaps *out_caps, GError **error);

/* Fills in the placement, once the pictures and `interlaced` are set. `visible` is the part of the
 * input that a crop meta leaves. */
gboolean cudapipe_request_place (CudapipeRequest *request, const GstVideoRectangle *visible,
    const CudapipeFraming *framing, const GstVideoInfo *in, const GstVideoInfo *out,
    GError **error);

/* Turns the placed request for an interlaced frame into that for one of its fields. */
void cudapipe_request_narrow_to_field (CudapipeRequest *request, CudapipeParity field);

/* Whether it is PQ or HLG. */
gboolean cudapipe_transfer_is_hdr (GstVideoTransferFunction transfer);

/* Whether every pixel stays where it is. */
gboolean cudapipe_placement_is_identity (
    const CudapipePlacement *placement, const CudapipePicture *in, const CudapipePicture *out);

/* Turns an SDR graphic's colour, which is BT.709 R'G'B' from 0 to 1, into the R'G'B' of a PQ or HLG
 * picture, with white at 203 cd/m². It leaves the colour alone for any other picture. */
void cudapipe_light_place_graphic (const CudapipePicture *picture, double rgb[3]);

/* Whether the output's bytes would be the input's, with no effects. */
gboolean cudapipe_request_changes_nothing (const CudapipeRequest *request);
