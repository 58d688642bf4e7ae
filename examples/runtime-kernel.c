/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel<<<...>>> wrapper runs on a frame, from the main thread and from a new one. */
#include "example.h"

#include <cuda_runtime_api.h>

cudaError_t brighten (
    unsigned char *rgba, size_t pitch, int width, int height, int amount, cudaStream_t stream);

static gpointer
brighten_sample (gpointer sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_buffer (buffer, &error);
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  REQUIRE_OK (context && cudapipe_guard_enter (&guard, context, &error));

  cudaStream_t stream;
  require (cudaStreamCreateWithFlags (&stream, cudaStreamNonBlocking) == cudaSuccess,
      "There is no stream.");
  g_autoptr (CudapipeFrame) frame = cudapipe_frame_begin (
      buffer, gst_sample_get_caps (sample), GST_MAP_READWRITE, stream, &error);
  REQUIRE_OK (frame);
  cudaError_t result = brighten ((unsigned char *) cudapipe_frame_get_plane (frame, 0),
      cudapipe_frame_get_pitch (frame, 0), cudapipe_frame_get_width (frame),
      cudapipe_frame_get_height (frame), 100, stream);
  require (result == cudaSuccess, cudaGetErrorString (result));
  REQUIRE_OK (cudapipe_frame_end (frame, &error));
  cudaStreamDestroy (stream);
  return NULL;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  GstElement *pipeline = play (SOLID_COLOR
      "! cudapipeupload ! video/x-raw(memory:CUDAMemory) ! appsink name=sink max-buffers=1");
  g_autoptr (GstSample) first = pull (pipeline, "sink");
  g_autoptr (GstSample) second = pull (pipeline, "sink");
  /* Only a buffer that nothing else holds can be written, and appsink holds its latest. */
  stop (pipeline);

  brighten_sample (first);
  g_thread_join (g_thread_new ("kernel", brighten_sample, second));

  require_color (first, (guint8[]){ 116, 132, 148, 255 });
  require_color (second, (guint8[]){ 116, 132, 148, 255 });
  g_print ("The kernel gave the same pixels on both threads.\n");
  return 0;
}
