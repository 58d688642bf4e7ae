/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formats of the common kernel, for the C compiler and NVRTC alike. Each stands for all that
 * differ from it only in the order of their colours, since the host permutes the matrix instead.
 * Include abi.h first. */
#pragma once

#define CUDAPIPE_YUV(word_size, sub_y, ...) \
  { \
    CUDAPIPE_MODEL_YUV, CUDAPIPE_PACKING_LITTLE_ENDIAN, word_size, 1, sub_y, 0, 0, \
    { \
      __VA_ARGS__ \
    } \
  }
#define CUDAPIPE_RGB(packing, size, ...) \
  { \
    CUDAPIPE_MODEL_RGB, CUDAPIPE_PACKING_##packing, size, 0, 0, 0, 0, \
    { \
      __VA_ARGS__ \
    } \
  }
#define CUDAPIPE_PACKED(size, step, first) \
  { 0, first, step, 0, 8 * (size) }, { 0, (first) + (size), step, 0, 8 * (size) }, \
  { \
    0, (first) + 2 * (size), step, 0, 8 * (size) \
  }
#define CUDAPIPE_PLANAR(size) \
  { 0, 0, size, 0, 8 * (size) }, { 1, 0, size, 0, 8 * (size) }, \
  { \
    2, 0, size, 0, 8 * (size) \
  }

/* It reads the formats before CUDAPIPE_N_COMMON_INPUTS, and writes those from
 * CUDAPIPE_FIRST_COMMON_OUTPUT on. An x byte is written as an opaque alpha. */
#define CUDAPIPE_FIRST_COMMON_OUTPUT 2
#define CUDAPIPE_N_COMMON_INPUTS 10
#define CUDAPIPE_N_COMMON_FORMATS 16

/* clang-format off */
#define CUDAPIPE_COMMON_FORMATS { \
  /* RGBx */ CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PACKED (1, 4, 0)), \
  /* xRGB */ CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PACKED (1, 4, 1)), \
  /* RGBA */ CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PACKED (1, 4, 0), { 0, 3, 4, 0, 8 }), \
  /* ARGB */ CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PACKED (1, 4, 1), { 0, 0, 4, 0, 8 }), \
  /* RGB  */ CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PACKED (1, 3, 0)), \
  /* NV12 */ CUDAPIPE_YUV (1, 1, { 0, 0, 1, 0, 8 }, { 1, 0, 2, 0, 8 }, { 1, 1, 2, 0, 8 }), \
  /* I420 */ CUDAPIPE_YUV (1, 1, CUDAPIPE_PLANAR (1)), \
  /* P010 */ CUDAPIPE_YUV (2, 1, { 0, 0, 2, 6, 10 }, { 1, 0, 4, 6, 10 }, { 1, 2, 4, 6, 10 }), \
  /* YUY2 */ CUDAPIPE_YUV (1, 0, { 0, 0, 2, 0, 8 }, { 0, 1, 4, 0, 8 }, { 0, 3, 4, 0, 8 }), \
  /* UYVY */ CUDAPIPE_YUV (1, 0, { 0, 1, 2, 0, 8 }, { 0, 0, 4, 0, 8 }, { 0, 2, 4, 0, 8 }), \
  /* tensors */ \
  CUDAPIPE_RGB (LITTLE_ENDIAN, 1, CUDAPIPE_PLANAR (1)), \
  CUDAPIPE_RGB (HALF, 2, CUDAPIPE_PLANAR (2)), \
  CUDAPIPE_RGB (FLOAT, 4, CUDAPIPE_PLANAR (4)), \
  CUDAPIPE_RGB (HALF, 2, CUDAPIPE_PACKED (2, 6, 0)), \
  CUDAPIPE_RGB (FLOAT, 4, CUDAPIPE_PACKED (4, 12, 0)), \
  /* what filters read */ CUDAPIPE_RGB (FLOAT, 4, CUDAPIPE_PACKED (4, 16, 0), { 0, 12, 16, 0, 32 }), \
}
/* clang-format on */
