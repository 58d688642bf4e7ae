/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory is allocated on the main thread, and cuBLAS works on it from another one. */
#include "example.h"

#include <cublas_v2.h>

#define COUNT 1024
#define CAPS "other/tensors(memory:CUDAMemory),types=float32,dimensions=1024:1:1:1"

static gpointer
triple (gpointer buffer)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (CudapipeFrame) frame =
      cudapipe_frame_begin (buffer, caps, GST_MAP_READWRITE, NULL, &error);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  REQUIRE_OK (frame && cudapipe_guard_enter (&guard, cudapipe_frame_get_context (frame), &error));

  /* A new handle works on the default stream, which is the one that the frame began on. */
  cublasHandle_t cublas;
  float *values = (float *) cudapipe_frame_get_plane (frame, 0);
  require (cublasCreate (&cublas) == CUBLAS_STATUS_SUCCESS, "cuBLAS cannot start.");
  require (cublasSscal (cublas, COUNT, &(float){ 3 }, values, 1) == CUBLAS_STATUS_SUCCESS,
      "cublasSscal failed.");
  REQUIRE_OK (cudapipe_frame_end (frame, &error));
  cublasDestroy (cublas);
  return NULL;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_device (0, &error);
  REQUIRE_OK (context);
  g_autoptr (GstBufferPool) pool = cudapipe_buffer_pool_new (context, caps, &error);
  g_autoptr (GstBuffer) buffer = NULL;
  REQUIRE_OK (pool && gst_buffer_pool_acquire_buffer (pool, &buffer, NULL) == GST_FLOW_OK);

  float values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = i;
  gst_buffer_fill (buffer, 0, values, sizeof values);

  g_thread_join (g_thread_new ("cublas", triple, buffer));

  gst_buffer_extract (buffer, 0, values, sizeof values);
  for (int i = 0; i < COUNT; i++)
    require (values[i] == 3 * i, "A value is wrong.");
  g_print ("cuBLAS tripled %d values on another thread.\n", COUNT);
  return 0;
}
