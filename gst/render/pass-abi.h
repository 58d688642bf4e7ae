/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's view of the structs in kernels/pass/recipe.cuh, which explains them. */
#pragma once

#include "video/format.h"

typedef enum {
  CUDAPIPE_SOURCE_DIRECT,
  CUDAPIPE_SOURCE_DEMOSAIC,
  CUDAPIPE_SOURCE_GATHER,
  CUDAPIPE_SOURCE_TILED,
  CUDAPIPE_SOURCE_PERIODIC,
  CUDAPIPE_SOURCE_FILTER,
} CudapipeSource;

typedef enum {
  CUDAPIPE_CHROMA_KEPT,
  CUDAPIPE_CHROMA_CENTRED,
  CUDAPIPE_CHROMA_COSITED,
  CUDAPIPE_CHROMA_FIELD,
} CudapipeChroma;

typedef enum {
  CUDAPIPE_CURVE_POWER,
  CUDAPIPE_CURVE_LOG,
  CUDAPIPE_CURVE_PQ,
  CUDAPIPE_CURVE_HLG,
} CudapipeCurveKind;

typedef enum {
  CUDAPIPE_LIGHT_UNCHANGED,
  CUDAPIPE_LIGHT_SCENE,
  CUDAPIPE_LIGHT_DISPLAY,
  CUDAPIPE_LIGHT_TONE_MAPPED,
} CudapipeLightKind;

typedef struct {
  gint32 advance, lead;
} CudapipePeriod;

/* Nothing but 32-bit integers, so that it can be printed as an initialiser. */
typedef struct {
  CudapipeFormat in, out;
  gint32 source;
  gint32 block_width, block_height;
  gint32 threads_x, threads_y;
  gint32 read_x, read_y, write_x, write_y;
  gint32 fields;
  gint32 transposed;
  gint32 taps_x[2], taps_y[2];
  gint32 chunk;
  CudapipePeriod period_x[2], period_y[2];
  gint32 borders;
  gint32 exactly_once;
  gint32 light, curve_in, curve_out;
  gint32 clamp, encode, dither;
  gint32 decode_terms, encode_terms;
} CudapipeRecipe;

typedef struct {
  guint64 first, weights;
  gint32 count, length;
} CudapipeTapsArg;

typedef struct {
  float gamma, alpha, slope;
  float linear_knee, coded_knee;
} CudapipeCurveArg;

typedef struct {
  float rows[3][4];
  float alpha_scale;
} CudapipeAffineArg;

typedef struct {
  CudapipeCurveArg in, out;
  float matrix[3][3];
  float out_scale;
  float peak, ceiling, knee;
} CudapipeLightArg;

typedef struct {
  guint64 in[4], out[4];
  CudapipeTapsArg x[2], y[2];
  gint32 in_pitch[4], out_pitch[4], out_row_bytes[4];
  gint32 in_width, in_height, out_width, out_height;
  gint32 out_chroma_rows, out_aligned;
  gint32 left, top, width, height;
  gint32 row_step;
  gint32 tile_chunks[2], tile_pitches[2];
  guint32 tile_reciprocals[2];
  CudapipeAffineArg decode, encode;
  CudapipeLightArg light;
  float border[4];
  float time;
  guint32 index;
  gint32 pass, primaries, transfer;
} CudapipePassArg;
