/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells a pass's kernel. Both the C compiler and NVRTC read this header.
 *
 * A recipe says which code a kernel needs, and is a constant in it, so the compiler drops all the
 * rest. The argument holds everything that is only data, such as planes, sizes and matrices. */
#pragma once

#define CUDAPIPE_TILE_THREADS 256
/* Tables of taps, and the lines of a tile, start this many entries before the first pixel. That
 * leaves room for a block's margin, and keeps the block itself aligned. */
#define CUDAPIPE_LEAD 4

typedef enum {
  CUDAPIPE_MODEL_YUV,
  CUDAPIPE_MODEL_RGB,
  CUDAPIPE_MODEL_GRAY,
  CUDAPIPE_MODEL_BAYER,
} CudapipeModel;

typedef enum {
  CUDAPIPE_PACKING_LITTLE_ENDIAN,
  CUDAPIPE_PACKING_BIG_ENDIAN,
  CUDAPIPE_PACKING_V210,
  CUDAPIPE_PACKING_HALF,
  CUDAPIPE_PACKING_FLOAT,
} CudapipePacking;

/* Sample x is `depth` bits, from bit `shift`, of the word at byte offset + x * step of its row. */
typedef struct {
  int plane, offset, step, shift;
  int depth; /* 0 if the format has no such component */
} CudapipeComponent;

/* It has no padding, so it can be compared as bytes. */
typedef struct {
  int model;   /* CudapipeModel */
  int packing; /* CudapipePacking */
  int word_size;
  int sub_x, sub_y;                /* log2 of the subsampling of components 1 and 2 */
  int red_x, red_y;                /* where a Bayer pattern has its first red sample */
  CudapipeComponent components[4]; /* Y U V A, or R G B A */
} CudapipeFormat;

/* How chroma samples relate to the pixels of their group, along one axis. */
typedef enum {
  CUDAPIPE_CHROMA_KEPT, /* every pixel has its group's sample, and the sample is their mean */
  CUDAPIPE_CHROMA_CENTRED,
  CUDAPIPE_CHROMA_COSITED,
  CUDAPIPE_CHROMA_FIELD, /* a quarter of the way in from the line that is nearer the field's edge */
  CUDAPIPE_CHROMA_READY, /* for writing: the sampler has put the sample in the first pixel */
} CudapipeChroma;

typedef enum {
  CUDAPIPE_METHOD_NEAREST,
  CUDAPIPE_METHOD_BILINEAR,
  CUDAPIPE_METHOD_BICUBIC,
  CUDAPIPE_METHOD_LANCZOS,
  CUDAPIPE_METHOD_AREA,
} CudapipeMethod;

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

/* Taps that repeat: each block of `entries` reads `advance` samples further on than the one before,
 * and the taps of its first entry start `lead` samples from there. */
typedef struct {
  int entries, advance, lead;
} CudapipePeriod;

/* The choices that follow from a frame's geometry. A specialised kernel has them in its recipe, and
 * a general one reads them from its argument. Arrays have an item for the input's full-size
 * components and one for its subsampled ones. */
typedef struct {
  int read_x, read_y, write_x, write_y; /* CudapipeChroma */
  int fields;                           /* the rows of a block are two apart */
  int borders;
  int transposed;
  int weighted; /* colours are scaled weighted by their alpha */
  int tile_width;
  int in_parts; /* a tile's lines do not fit in shared memory together */
  int taps_x[2], taps_y[2];
  CudapipePeriod periods[2][2]; /* along x and y */
} CudapipeGeometry;

/* Nothing but 32-bit integers, so that it can be printed as an initialiser. */
typedef struct {
  CudapipeFormat in, out;
  int block_width, block_height; /* the pixels of one thread */
  int margin_x, margin_y;        /* the pixels before a block that its chroma may depend on */
  int threads_x, threads_y;
  int exactly_once; /* effects must not see a pixel twice */
  int sees_hdr;     /* its effects are given PQ or HLG */
  int light, curve_in, curve_out;
  int clamp, encode, dither, legalize;
  int may_weight;                 /* as `weighted`, for some geometry */
  int decode_terms, encode_terms; /* a bit for each factor that may not be 0, row by row */
  int is_general;                 /* `geometry` is left to the argument */
  CudapipeGeometry geometry;
} CudapipeRecipe;

/* The weights that take one axis of an input plane to the output. Output sample i is the sum over t
 * of weight t of entry i times input sample first[i] + t. Weights lie in groups of four taps:
 * weight t is at weights[(t / 4 * stride + i) * 4 + t % 4]. Entries start at -CUDAPIPE_LEAD. */
typedef struct {
  int *first;
  float *weights;
  int stride;
} CudapipeTaps;

/* All that decides one table of taps. Cropping, mirroring, scaling, fields and chroma siting are
 * linear, so they fold into it. */
typedef struct {
  int frame_length; /* of the input */
  int crop_start, crop_length;
  int start, length; /* of the picture within the output */
  int mirrored;
  int fields;    /* the two fields lie line by line, and an entry's taps are two rows apart */
  int one_field; /* or both sides are one field: 1 for the top and 2 for the bottom */
  int method, antialias;
  int sub, mode; /* the plane's subsampling and CudapipeChroma */
  /* If `out_sub` is not 0, the entries are the output's chroma samples, and not its pixels. */
  int out_sub, out_mode;
  int partner; /* an entry has the same first tap as the one whose number differs by this bit */
  int count;   /* of taps */
  CudapipePeriod period; /* if it has entries, it decides where taps start, even beyond the frame */
  float gain;
  CudapipeTaps taps;
} CudapipeAxis;

/* Along the output's x and y, each for the input's full-size and subsampled components. */
typedef struct {
  CudapipeAxis axes[2][2];
} CudapipeWeightsArg;

typedef struct {
  float gamma, alpha, slope;
  float linear_knee, coded_knee;
  float inverse_gamma; /* only for the output's curve */
} CudapipeCurveArg;

typedef struct {
  float rows[3][4];
  float alpha_scale;
} CudapipeAffineArg;

typedef struct {
  CudapipeCurveArg in, out;
  float matrix[3][3]; /* its result is 1 at the output's peak */
  /* The tone curve, in stops above the output's peak. A level's depth runs from 0 at the input's
   * peak to 1 at the knee. The curve is the depth cubed, times a polynomial in the depth. */
  float peak_stops, depth_per_stop;
  float roll_off[6]; /* from the highest power down */
} CudapipeLightArg;

/* What a kernel is told of its frame. kernel.cuh explains the members. */
typedef struct {
  float time;
  unsigned index;
  int primaries, transfer;
  unsigned long long time_ns;
  int interlaced, field;
} CudapipeMoment;

/* For //!previous in the stream's format: the last frame, and where this one is kept for the next.
 */
typedef struct {
  const char *last[4];
  char *kept[4];
  int last_pitch[4], kept_pitch[4], row_bytes[4];
} CudapipeHistoryArg;

typedef struct {
  CudapipeRecipe recipe; /* with its geometry, also for a general kernel */
  const char *in[4];
  char *out[4];
  int in_pitch[4], out_pitch[4], out_row_bytes[4];
  int in_width, in_height, out_width, out_height;
  int out_chroma_rows, out_aligned;
  int left, top, width, height; /* the picture within the output */
  CudapipeTaps x[2], y[2];
  int row_step; /* between vertical taps */
  int tile_height;
  int tile_lines[2]; /* that shared memory has room for */
  CudapipeAffineArg decode, encode;
  CudapipeLightArg light;
  float border[4];             /* already encoded */
  float lowest[3], highest[3]; /* the legal codes */
  int repetition;              /* of a filter that declares several passes */
  int common_in, common_out;   /* which of its readers and writers the common kernel uses */
  CudapipeMoment moment;
  CudapipeHistoryArg history;
} CudapipePassArg;
