/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA contexts, and the guards that make one current. */
#pragma once

#include <cudapipe/error.h>
#include <gst/gst.h>

G_BEGIN_DECLS

/**
 * CudapipeContext:
 *
 * A CUDA context that elements and the application share. Any thread may call any function on it.
 * Every frame keeps its context alive, so frames may outlive their pipeline.
 */
#define CUDAPIPE_TYPE_CONTEXT (cudapipe_context_get_type ())
CUDAPIPE_API
G_DECLARE_FINAL_TYPE (CudapipeContext, cudapipe_context, CUDAPIPE, CONTEXT, GObject)

/**
 * cudapipe_context_get_for_device:
 * @device_id: a CUDA device ordinal
 * @error: return location for an error
 *
 * The device's primary context, which the runtime API, cuBLAS, TensorRT and PyTorch also use. Its
 * flags are left alone. Starting CUDA can take a few hundred milliseconds.
 *
 * Returns: (transfer full): the same object for as long as anything uses it
 */
CUDAPIPE_API CudapipeContext *cudapipe_context_get_for_device (int device_id, GError **error);

/**
 * cudapipe_context_get_for_element:
 * @element: one of this plugin's elements, in READY or above
 * @error: return location for an error
 *
 * Returns: (transfer full): the context that @element works in now
 */
CUDAPIPE_API CudapipeContext *cudapipe_context_get_for_element (
    GstElement *element, GError **error);

/**
 * cudapipe_context_get_for_buffer:
 * @buffer: a frame in CUDA memory, made by this plugin or the stock one
 * @error: return location for an error
 *
 * Returns: (transfer full): the context that owns the frame
 */
CUDAPIPE_API CudapipeContext *cudapipe_context_get_for_buffer (GstBuffer *buffer, GError **error);

/**
 * cudapipe_context_wrap: (skip)
 * @handle: the application's own CUcontext
 * @release: (nullable): called, on any thread, once no element or frame uses @handle
 * @user_data: passed to @release
 * @error: return location for an error
 *
 * @handle must stay valid until @release is called. On failure it is not called.
 *
 * Returns: (transfer full): the same object for the same handle
 */
CUDAPIPE_API CudapipeContext *cudapipe_context_wrap (
    gpointer handle, GDestroyNotify release, gpointer user_data, GError **error);

/**
 * cudapipe_context_give_to:
 * @context: a context
 * @element: a pipeline, a bin or one element, in the NULL state or asking with need-context
 *
 * Makes the CUDA elements in @element, the stock ones too, use @context.
 */
CUDAPIPE_API void cudapipe_context_give_to (CudapipeContext *context, GstElement *element);

/**
 * cudapipe_context_get_handle:
 * @context: a context
 *
 * Returns: (transfer none): its CUcontext
 */
CUDAPIPE_API gpointer cudapipe_context_get_handle (CudapipeContext *context);

/**
 * cudapipe_context_get_device_id:
 * @context: a context
 *
 * Returns: its CUDA device ordinal
 */
CUDAPIPE_API int cudapipe_context_get_device_id (CudapipeContext *context);

/**
 * CudapipeGuard: (skip)
 *
 * Makes a context current until the end of a scope:
 *
 * |[<!-- language="C" -->
 * g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
 * if (!cudapipe_guard_enter (&guard, context, error))
 *   return FALSE;
 * ]|
 *
 * Guards nest, take no lock and never block. Many threads may be in one context at once.
 */
typedef struct {
  /*< private >*/
  CudapipeContext *context;
  int capture_mode;
  gpointer reserved[2];
} CudapipeGuard;

#define CUDAPIPE_GUARD_INIT \
  { \
    NULL, 0, \
    { \
      NULL, NULL \
    } \
  }

/**
 * cudapipe_guard_enter: (skip)
 * @guard: a guard that has not been entered
 * @context: the context to make current on this thread; the guard keeps it alive
 * @error: return location for an error
 *
 * Returns: whether @context is now current. If not, the thread is as it was.
 */
CUDAPIPE_API gboolean cudapipe_guard_enter (
    CudapipeGuard *guard, CudapipeContext *context, GError **error);

/**
 * cudapipe_guard_leave: (skip)
 * @guard: a guard of this thread
 *
 * Leaves the thread as the guard found it. Does nothing if the guard is not entered.
 */
CUDAPIPE_API void cudapipe_guard_leave (CudapipeGuard *guard);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeGuard, cudapipe_guard_leave)

/**
 * cudapipe_context_push:
 * @context: a context
 * @error: return location for an error
 *
 * Enters a guard that lasts until cudapipe_context_pop(), for languages that have no scopes.
 *
 * Returns: whether @context is now current
 */
CUDAPIPE_API gboolean cudapipe_context_push (CudapipeContext *context, GError **error);

/**
 * cudapipe_context_pop:
 * @context: the context that this thread pushed last
 * @error: return location for an error
 *
 * Returns: %FALSE, with nothing changed, if that was another context or none
 */
CUDAPIPE_API gboolean cudapipe_context_pop (CudapipeContext *context, GError **error);

/**
 * cudapipe_wait_for_cleanup:
 *
 * Freeing CUDA memory stalls every stream in its context. So dropped memory is kept for reuse while
 * elements are running there, and is otherwise freed on a thread of the library's own. This blocks
 * until everything dropped so far has been freed, what was kept included, and its release callback
 * has returned. It is needed only to measure memory, to hand memory to another library, or before
 * tearing down what a callback uses. Called from a release callback, it does not wait.
 */
CUDAPIPE_API void cudapipe_wait_for_cleanup (void);

G_END_DECLS
