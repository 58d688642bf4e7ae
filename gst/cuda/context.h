/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a CudapipeContext holds, and the guards that the library's own code takes. */
#pragma once

#include "cuda/device.h"

#include <cudapipe/context.h>
#include <gst/cuda/gstcudacontext.h>

struct _CudapipeContext {
  GObject parent;

  GstCudaContext *gst_context; /* what travels in a GstContext and in each memory */
  CUcontext handle;
  int device_id;
  CudapipeDevice device;

  int n_streams, n_live_streams; /* of ours, that are open; atomic */

  GMutex lock;
  GPtrArray *spare_events[2]; /* those that raise an interrupt, and those that do not */
  CUstream map_stream;        /* for copies that a host thread waits for; made on first use */
  GPtrArray *modules;         /* see module.c */
};

/* The one object for this GstCudaContext. */
CudapipeContext *cudapipe_context_adopt (GstCudaContext *gst_context, GError **error);

/* Whether a live source feeds any of our elements in this context. Loading a module would then make
 * frames late. Any thread may call. */
gboolean cudapipe_context_has_live_streams (CudapipeContext *context);

/* Under a guard. */
gboolean cudapipe_context_get_map_stream (
    CudapipeContext *context, CUstream *stream, GError **error);

/* Declares a guard and enters it, or returns `failed`. */
#define CUDAPIPE_GUARD_OR_RETURN(context, error, failed) \
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT; \
  if (!cudapipe_guard_enter (&guard, context, error)) \
  return failed

/* A guard for code that frees things, which tries twice and has nobody to report to. */
gboolean cudapipe_guard_enter_to_clean (CudapipeGuard *guard, CudapipeContext *context);
