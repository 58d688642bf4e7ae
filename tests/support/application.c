/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contexts, streams and stalls of a test's own. */
#include "support/application.h"

#define STALL_US 50000

static int n_finished_stalls;

GstCaps *
device_caps (const char *format, int width, int height)
{
  GstCaps *caps = numbered_caps (format, width, height);

  gst_caps_set_features_simple (caps, gst_caps_features_from_string ("memory:CUDAMemory"));
  return caps;
}

CUcontext
current_context (void)
{
  CUcontext current = NULL;

  assert_cuda (cuCtxGetCurrent, &current);
  return current;
}

static void
destroy_context (gpointer handle)
{
  assert_cuda (cuCtxDestroy, handle);
}

CudapipeContext *
new_private_context (void)
{
  CUresult (*create) (CUcontext *, unsigned, CUdevice) = cudapipe_emulator_find ("cuCtxCreate_v2");
  g_autoptr (GError) error = NULL;
  CudapipeContext *context = NULL;
  CUcontext handle = NULL;

  audit_at_exit ();
  assert_cuda (cuInit, 0);
  assert_equals_int (create (&handle, 0, 0), CUDA_SUCCESS);
  assert_cuda (cuCtxPopCurrent, NULL);
  assert_ok (context = cudapipe_context_wrap (handle, destroy_context, handle, &error));
  return context;
}

OwnStream
own_stream_new (CudapipeContext *context)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  OwnStream stream = { g_object_ref (context) };

  fail_unless (cudapipe_guard_enter (&guard, context, NULL));
  assert_cuda (cuStreamCreate, &stream.handle, CU_STREAM_NON_BLOCKING);
  return stream;
}

void
own_stream_clear (OwnStream *stream)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  fail_unless (cudapipe_guard_enter (&guard, stream->context, NULL));
  assert_cuda (cuStreamSynchronize, stream->handle);
  assert_cuda (cuStreamDestroy, stream->handle);
  g_object_unref (stream->context);
}

static void
sleep_briefly (gpointer unused)
{
  g_usleep (STALL_US);
  g_atomic_int_inc (&n_finished_stalls);
}

int
count_finished_stalls (void)
{
  return g_atomic_int_get (&n_finished_stalls);
}

void
stall (CUstream stream)
{
  assert_cuda (cuLaunchHostFunc, stream, sleep_briefly, NULL);
}

void
assert_all_bytes (GstBuffer *buffer, guint8 value)
{
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ) && map.size > 0);
  for (gsize i = 0; i < map.size; i++) {
    if (map.data[i] != value)
      fail ("byte %zu is %u, not %u", i, map.data[i], value);
  }
  gst_buffer_unmap (buffer, &map);
}
