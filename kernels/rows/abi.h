/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the kernels that work on many frames or boxes in one launch, with one of them
 * for each z of the grid. Both the C compiler and NVRTC read this header. Include pass/abi.h first.
 */
#pragma once

/* The launch has the largest grid and the most shared memory that any of its rows needs. */
typedef struct {
  CudapipePassArg pass;
  unsigned grid[2];
} CudapipeRowArg;

typedef enum {
  CUDAPIPE_NUMBER_FLOAT16,
  CUDAPIPE_NUMBER_FLOAT32,
  CUDAPIPE_NUMBER_FLOAT64,
  CUDAPIPE_NUMBER_UINT8,
  CUDAPIPE_NUMBER_INT32,
  CUDAPIPE_NUMBER_INT64,
} CudapipeNumberType;

/* A dense matrix, as a model gives it. Only the GPU ever sees its values. */
typedef struct {
  const char *data;
  int type; /* CudapipeNumberType */
  int n_rows, n_columns;
} CudapipeNumbersArg;

/* A row of boxes is a frame's number, and then x1, y1, x2, y2 or a 2x3 matrix. */
#define CUDAPIPE_BOX_COLUMNS 5
#define CUDAPIPE_MATRIX_COLUMNS 7

typedef struct {
  CudapipePassArg pass; /* to the tensor's first row */
  int launch;           /* the number of the one that reads this frame's format */
  float site_x, site_y; /* the pixel coordinates of its first chroma sample */
  float pixel_aspect;
} CudapipeCropFrameArg;

typedef struct {
  CudapipeNumbersArg boxes;
  int n_frames, launch;
  int antialias, add_borders;
  unsigned row_size; /* in bytes */
} CudapipeCropArg;

/* A hidden box shows a picture of itself that is at most this many cells wide and high. */
#define CUDAPIPE_THUMBNAIL_SIDE 4
#define CUDAPIPE_GRAPHICS_PER_BOX 3
#define CUDAPIPE_N_CLASS_COLORS 11

typedef struct {
  int is_hidden;
  int first_pixel, width, height; /* of its label; the width is 0 if it has none */
} CudapipeClassArg;

typedef struct {
  CudapipeNumbersArg boxes, classes; /* with no classes, every box has class 0 */
  const CudapipeClassArg *known;
  const unsigned *labels;
  int n_known, n_frames;
  const int *sizes; /* the width and height of each frame */
  int thickness;
  float colors[CUDAPIPE_N_CLASS_COLORS][4];

  char *graphics;             /* filled in: a list of CudapipeGraphic for each frame */
  float *to_hide;             /* filled in: the boxes to make thumbnails of */
  const unsigned *thumbnails; /* where those will be */
} CudapipeAnnotateArg;
