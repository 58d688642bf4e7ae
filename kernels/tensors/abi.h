/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the kernel that reads a tensor. Both the C compiler and NVRTC read this. */
#pragma once

#define CUDAPIPE_UNPACK_THREADS_X 64
#define CUDAPIPE_UNPACK_THREADS_Y 4
#define CUDAPIPE_UNPACK_THREAD_ROWS 4

typedef struct {
  const char *channels[3]; /* the first values of R, G and B, or only that of grey */
  int n_channels;
  int value_size;            /* 1 for uint8, 2 for float16 and 4 for float32 */
  int step;                  /* in bytes, from one pixel to the next, also at the end of a row */
  float scale[3], offset[3]; /* to codes, which have 8 bits for uint8 and otherwise 16 */
  char *out;                 /* RGBA or grey */
  int out_pitch, width, height;
} CudapipeUnpackArg;
