/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host's view of the structs in kernels/kernel.cuh. */
#pragma once

#include <glib.h>

typedef struct {
  guint64 rows;
  gint32 pitch, width, height, native;
} CudapipeImageArg;

typedef struct {
  guint64 entries;
  gint32 size_1d, size_3d;
  float min_1d[3], max_1d[3], min_3d[3], max_3d[3];
} CudapipeLutArg;

typedef struct {
  gint32 x, y, width, height;
} CudapipeBox;

typedef struct {
  guint64 boxes;
  gint32 count;
} CudapipeRegionsArg;

typedef struct {
  guint64 planes[4];
  gint32 pitches[4];
  gint32 width, height, format;
  float time;
  guint32 index;
  gint32 primaries, transfer;
  guint64 time_ns;
  gint32 interlaced, field;
  gint32 cosited_x, cosited_y;
  float to_rgb[3][4];
} CudapipeFrameArg;
