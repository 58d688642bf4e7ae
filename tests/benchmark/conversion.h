/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the kernels of one conversion, on frames that stay on the GPU and never in its cache. */
#pragma once

#include "kernel-timer.h"
#include "stream.h"

typedef struct {
  const char *format;
  int width, height;
} Shape;

typedef struct {
  const char *in, *out; /* as caps_from_shorthand takes them */
  const char *elements;
  gboolean stock;
  ColorChange change;
  View view; /* the stock converter, which must then be named "convert", is cropped by a meta */
  gboolean grey_patches;
  gboolean may_fail;                /* an error then becomes the fault, with a time of NAN */
  const GstVideoRectangle *changed; /* if set, the bytes outside it should stay as they are */
  const char *other_in; /* for each benchsource among the elements; the floor leaves it out */
} Conversion;

typedef struct {
  KernelTime time;
  double floor;        /* the bytes in view and those out, over the GPU's copy rate, in seconds */
  double launches;     /* a frame, by our elements' own count */
  char *fault;         /* what is wrong with the pixels, or NULL */
  gboolean kept_bytes; /* those outside `changed` */
} ConversionResult;

typedef struct ConversionRun ConversionRun;

/* Returns at once, while the frames are uploaded and the kernels compiled on another thread. */
ConversionRun *conversion_prepare (const Conversion *conversion);
void conversion_wait (ConversionRun *run);
/* Frees `run`. Wait for all the others first, so that the GPU has nothing else to do. */
ConversionResult conversion_measure (ConversionRun *run);

/* Measures a conversion, and reports its time. Wrong pixels fail the row, unless they are stock's.
 * The result's seconds are NAN unless they are the kernels' own. */
ConversionResult conversion_report_time (
    const Conversion *conversion, const char *who, const char *what);

/* The same for one of ours, with its floor. */
ConversionResult conversion_report (const Conversion *conversion, const char *what);

/* Converts one frame, which leaves the kernels in the caches. Any thread may call. */
void conversion_compile (const Conversion *conversion);

/* The bytes of GPU memory that the element holds besides its input and output frames. The GPU must
 * have nothing else to do. */
double conversion_measure_extra_memory (const Conversion *conversion);

/* How many frames are timed, after the warm-up. */
guint frames_to_time (void);

/* Whether a stock element, which must exist, takes such frames on the GPU. */
gboolean stock_takes (const char *element, const char *shorthand);
