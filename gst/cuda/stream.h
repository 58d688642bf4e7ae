/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams, and marks in them. All synchronisation is three verbs: mark, wait on the GPU, and wait
 * on the host. */
#pragma once

#include "cuda/context.h"

/* In microseconds. Polling can delay a frame by one interval, so a slower stream keeps its
 * interrupts. */
#define CUDAPIPE_LONGEST_POLL_INTERVAL 2000

typedef struct {
  CudapipeContext *context;
  CUstream handle;
  guint64 id; /* 0 for a stream that is not ours, whose handle may come to mean another one */
  /* If not 0, new marks raise no interrupt, and a wait polls one about this often, in microseconds.
   */
  guint poll_interval;
  gboolean live;
} CudapipeStream;

/* A point in a stream. Any thread may use it. */
typedef struct CudapipeMark CudapipeMark;

/* Makes a non-blocking stream. */
gboolean cudapipe_stream_open (CudapipeStream *stream, CudapipeContext *context, GError **error);
/* Queued work still finishes. Accepts a zeroed stream. */
void cudapipe_stream_close (CudapipeStream *stream);

/* Says whether a live source feeds this open stream. */
void cudapipe_stream_set_live (CudapipeStream *stream, gboolean live);

/* Both under a guard of the stream's context. If marking fails, the queued work has ended. */
CudapipeMark *cudapipe_stream_mark (const CudapipeStream *stream, GError **error);
gboolean cudapipe_stream_wait (const CudapipeStream *stream, CudapipeMark *mark, GError **error);

/* Under a guard. A mark would spoil the graph, and could never be waited for. */
gboolean cudapipe_stream_is_capturing (const CudapipeStream *stream);

/* Sleeps until the GPU has passed the mark. Even on failure, the work before it has ended. */
gboolean cudapipe_mark_wait (CudapipeMark *mark, GError **error);
/* Whether cudapipe_mark_wait would return at once. */
gboolean cudapipe_mark_is_passed (CudapipeMark *mark);
/* Whether anyone has seen it passed yet. Does not ask the driver. */
gboolean cudapipe_mark_was_seen (const CudapipeMark *mark);
/* Whether reaching `later` is known to imply `earlier`, which was made before it. */
gboolean cudapipe_mark_supersedes (const CudapipeMark *later, const CudapipeMark *earlier);

/* The same for the marks of one stream, and different for those of two that both exist. */
gconstpointer cudapipe_mark_get_stream_key (const CudapipeMark *mark);

CudapipeMark *cudapipe_mark_ref (CudapipeMark *mark);
void cudapipe_mark_unref (CudapipeMark *mark);
/* Either mark may be NULL. */
void cudapipe_mark_replace (CudapipeMark **slot, CudapipeMark *mark);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeMark, cudapipe_mark_unref)
