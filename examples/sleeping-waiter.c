/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread sleeps until each frame is ready and then runs CPU code, while the threads of four
 * pipelines keep queueing work in the one context that they share. */
#include "example.h"

#define N_PIPELINES 4
#define N_FRAMES 100

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_autoptr (GError) error = NULL;
  g_autoptr (CudapipeContext) shared = cudapipe_context_get_for_device (0, &error);
  GstElement *pipelines[N_PIPELINES];

  REQUIRE_OK (shared);
  for (int i = 0; i < N_PIPELINES; i++)
    pipelines[i] = play (SOLID_COLOR "! cudapipeupload ! cudaprocess effects=invert ! appsink "
                                     "name=sink sync=false max-buffers=2");

  for (int i = 0; i < N_FRAMES; i++) {
    /* A sample arrives as soon as its work is queued, and the GPU may not have begun it. */
    g_autoptr (GstSample) sample = pull (pipelines[i % N_PIPELINES], "sink");
    GstBuffer *buffer = gst_sample_get_buffer (sample);

    REQUIRE_OK (cudapipe_buffer_wait (buffer, &error));
    require_color (sample, INVERTED_COLOR);
    g_autoptr (CudapipeContext) context = cudapipe_context_get_for_buffer (buffer, &error);
    require (context == shared, "A pipeline has a context of its own.");
  }

  for (int i = 0; i < N_PIPELINES; i++)
    stop (pipelines[i]);
  g_print ("One thread waited for %d frames of %d pipelines.\n", N_FRAMES, N_PIPELINES);
  return 0;
}
