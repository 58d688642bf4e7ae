/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A source that costs next to nothing, since its frames are filled beforehand. Each buffer's offset
 * is its index in the footage, and its end offset the moment that it was pushed, or that its
 * director made it due, in nanoseconds. */
#pragma once

#include "footage.h"

#include <gst/base/gstpushsrc.h>

/* GST_MAP_GL, without the GL library. */
#define MAP_AS_TEXTURE (GST_MAP_FLAG_LAST << 1)

typedef enum {
  SUPPLY_OFFERED_POOL,
  SUPPLY_REUSED_MEMORY,  /* the source's own */
  SUPPLY_NEW_MEMORY,     /* a new GstMemory for each frame */
  SUPPLY_CUDA_MEMORY,    /* more frames than the GPU's cache holds, over and over */
  SUPPLY_ONE_CUDA_FRAME, /* where the cache does not matter */
  SUPPLY_GL_MEMORY,      /* the offered pool's textures, each as if just drawn */
} Supply;

/* Runs on the streaming thread before each frame, and waits until that is due. Gives the footage to
 * take it from, which may have new caps, or NULL to end the stream. */
typedef const Footage *(*Director) (gpointer data, guint frame, double *due);

typedef struct {
  const Footage *footage;
  Supply supply;
  int live_rate;     /* frames a second; 0 for as fast as they are taken */
  double phase;      /* when live frames are due, as a fraction of their interval */
  Director director; /* or NULL; only for the offered pool */
  gpointer director_data;
} SourceSettings;

G_DECLARE_FINAL_TYPE (BenchSource, bench_source, BENCH, SOURCE, GstPushSrc)

void bench_source_configure (BenchSource *self, const SourceSettings *settings);
/* The next thing that it sends is EOS. Any thread may call. */
void bench_source_finish (BenchSource *self);

/* How many frames of this size, used in turn, are twice too many for a 60 MB cache. */
guint frames_to_defeat_cache (gsize frame_bytes);
