/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times the kernels of one conversion, on frames that stay on the GPU and never in its cache. */
#pragma once

#include "kernel-timer.h"
#include "stream.h"

typedef struct {
  const char *in, *out; /* as caps_from_shorthand takes them */
  const char *elements;
  gboolean stock;
  ColorChange change;
} Conversion;

typedef struct {
  KernelTime time;
  double floor;    /* the bytes in and out over the GPU's copy rate, in seconds */
  double launches; /* a frame, by our elements' own count */
  char *fault;     /* what is wrong with the pixels, or NULL */
} ConversionResult;

typedef struct ConversionRun ConversionRun;

/* Returns at once, while the frames are uploaded and the kernels compiled on another thread. */
ConversionRun *conversion_prepare (const Conversion *conversion);
void conversion_wait (ConversionRun *run);
/* Frees `run`. Wait for all the others first, so that the GPU has nothing else to do. */
ConversionResult conversion_measure (ConversionRun *run);

/* How many frames are timed, after the warm-up. */
guint frames_to_time (void);
