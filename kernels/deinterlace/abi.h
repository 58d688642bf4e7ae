/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the deinterlacer's kernel. Both the C compiler and NVRTC read this header. */
#pragma once

#define CUDAPIPE_DEINTERLACE_THREADS_X 32
#define CUDAPIPE_DEINTERLACE_THREADS_Y 4
#define CUDAPIPE_DEINTERLACE_THREAD_BYTES 8

/* A frame is made from five fields in a row. The one in the middle gives it half its lines. */
#define CUDAPIPE_WINDOW_FIELDS 5
#define CUDAPIPE_MIDDLE_FIELD 2

typedef struct {
  const char *first_row;
  long long pitch;
  int n_rows;
} CudapipeFieldRows;

typedef struct {
  CudapipeFieldRows fields[CUDAPIPE_WINDOW_FIELDS];
  char *out;
  int out_pitch, row_bytes, n_rows;
} CudapipeDeinterlacePlane;

typedef struct {
  CudapipeDeinterlacePlane planes[4];
  int bottom; /* the middle field has the odd lines */
  int alone;  /* there is nothing to tell motion by */
  /* A word of 4 bytes has three samples of 10 bits and one of 2. One of 2 bytes has `depth` bits
   * from bit `shift`. */
  int word_size, depth, shift, big_endian;
  unsigned used,
      filler; /* of every four bytes: the bits that hold samples, and what the rest hold */
} CudapipeDeinterlaceArg;
