/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an application of the public API does with the driver itself. */
#pragma once

#include "support/driver-calls.h"
#include "support/playback.h"

#define ON_GPU "video/x-raw(memory:CUDAMemory)"

/* For a call that has just been given `&error`. */
#define assert_refused(call, code, words) \
  G_STMT_START \
  { \
    fail_if (call, "%s was not refused", #call); \
    fail_unless (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_##code), "%s: %s", #call, \
        error ? error->message : "no error"); \
    assert_contains (error->message, words); \
    g_clear_error (&error); \
  } \
  G_STMT_END

/* numbered_caps, with memory:CUDAMemory. */
GstCaps *device_caps (const char *format, int width, int height);

CUcontext current_context (void);
/* A context of the first GPU that is not its primary one. It is destroyed once nothing uses it. */
CudapipeContext *new_private_context (void);

/* A non-blocking stream. */
typedef struct {
  CudapipeContext *context;
  CUstream handle;
} OwnStream;

OwnStream own_stream_new (CudapipeContext *context);
void own_stream_clear (OwnStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OwnStream, own_stream_clear)

/* Holds a stream up, so that anything that should wait for it, but does not, goes first. Under a
 * guard. */
void stall (CUstream stream);
int count_finished_stalls (void);

void assert_all_bytes (GstBuffer *buffer, guint8 value);
