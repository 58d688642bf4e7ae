/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the kernel that draws layers. Both the C compiler and NVRTC read this header,
 * after pass/abi.h. */
#pragma once

/* A tile has this many blocks each way, and so one for each of its threads. */
#define CUDAPIPE_LAYER_TILE_BLOCKS 16
/* The samples of an input row that planes.cuh has room for. */
#define CUDAPIPE_PLANE_LINE_LENGTH 288
/* The side of a square of the background, in pixels. */
#define CUDAPIPE_CHECKER_SIZE 8

typedef enum {
  CUDAPIPE_OPERATOR_SOURCE,
  CUDAPIPE_OPERATOR_OVER,
  CUDAPIPE_OPERATOR_ADD,
} CudapipeOperator;

/* It is aligned so that one load fetches the first four numbers. */
typedef struct __attribute__ ((aligned (16))) {
  /* The part of the canvas that it is drawn in. All are 0 if there is none. */
  int left, top, right, bottom;
  int hides;        /* nothing below it shows through */
  int format;       /* its place in the kernel's list of formats */
  int is_direct;    /* its pixels are the canvas's, in aligned blocks, and need no taps */
  int keeps_chroma; /* its chroma samples are the canvas's */
  /* These two need it to be opaque, and to have the canvas's format and colours. */
  int can_copy;      /* its bytes are the output's */
  int plane_columns; /* that planes.cuh can draw at once, with the margin; 0 if it cannot */
  int blend;         /* CudapipeOperator */
  float alpha;
  CudapipePassArg pass; /* from its frame to R'G'B'A in the canvas's space */
} CudapipeLayerArg;

typedef struct {
  CudapipePassArg pass;           /* from R'G'B'A to the output */
  const CudapipeLayerArg *layers; /* from the bottom up */
  int n_layers;
  float background[2][4]; /* the colours of the two kinds of square */
} CudapipeLayersArg;
