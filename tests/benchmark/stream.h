/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pipeline from the benchmark's source to its sink. An error on its bus fails the row, unless
 * its recipe says that it may fail. */
#pragma once

#include "gpu.h"
#include "sink.h"
#include "source.h"

typedef struct {
  SourceSettings source;
  const char *elements; /* what goes between the source and the sink */
  gboolean stock;       /* which plugin must have made the CUDA elements */
  gboolean video_meta;  /* whether the sink accepts it */
  ColorChange change;
  CudapipeContext *context; /* NULL for the primary one */
  View view;
  gboolean may_fail;            /* an error then ends every wait, and becomes the stream's fault */
  const Footage *other_footage; /* for each benchsource among the elements */
} Recipe;

typedef struct {
  Recipe recipe;
  GstElement *pipeline;
  BenchSource *source;
  BenchSink *sink;
  int new_memories;
  char *error; /* the first, set atomically */
} Stream;

/* Over our elements: the largest pool's frames, and sums of the rest. */
typedef struct {
  guint pool_frames;
  guint64 pool_bytes, slow_frames, launches;
} StreamStats;

Stream *stream_new (const Recipe *recipe);
void stream_free (Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Stream, stream_free)

/* Each source ends after this many. */
void stream_limit_frames (Stream *stream, guint n_frames);
void stream_set_state (Stream *stream, GstState state);
void stream_wait_for_preroll (Stream *stream);
/* Until the sink's count is at least this. */
void stream_wait_for_frames (Stream *stream, guint count);

/* Gives each frame that reaches the element named "convert" a crop meta, as `view` then says. */
void stream_crop_by_meta (Stream *stream);

/* From now on, counts in `new_memories` each memory that passes a pad for the first time. */
void stream_watch_memories (Stream *stream);
void stream_add_stats (Stream *stream, StreamStats *stats);

/* Checks the newest frames that the sink holds: NULL if they are right, or what is wrong. */
char *stream_find_fault (Stream *stream, guint n_frames);
