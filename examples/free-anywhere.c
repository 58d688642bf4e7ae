/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device and pinned frames outlive their pipeline. A thread that never touched CUDA frees them,
 * while another pipeline keeps launching kernels. */
#include "example.h"

#define INVERT SOLID_COLOR "! cudapipeupload ! cudaprocess effects=invert "
#define SINK(name) "! appsink sync=false max-buffers=2 name=" name " "

static gpointer
free_samples (gpointer samples)
{
  g_ptr_array_unref (samples);
  return NULL;
}

static GPtrArray *
collect_samples (void)
{
  GPtrArray *samples = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
  GstElement *pipeline =
      play (INVERT "! tee name=t "
                   "t. ! queue max-size-buffers=2 " SINK (
                       "device") "t. ! queue max-size-buffers=2 ! cudapipedownload ! "
                                 "video/x-raw " SINK ("pinned"));

  for (int i = 0; i < 8; i++) {
    g_ptr_array_add (samples, pull (pipeline, "device"));
    g_ptr_array_add (samples, pull (pipeline, "pinned"));
  }
  stop (pipeline);
  return samples;
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  GstElement *busy = play (INVERT SINK ("sink"));
  GPtrArray *samples = collect_samples ();

  for (guint i = 0; i < samples->len; i++)
    require_color (samples->pdata[i], INVERTED_COLOR);
  CudapipeContext *context =
      cudapipe_context_get_for_buffer (gst_sample_get_buffer (samples->pdata[0]), NULL);
  g_object_add_weak_pointer (G_OBJECT (context), (gpointer *) &context);

  GThread *thread = g_thread_new ("free", free_samples, samples);
  for (int i = 0; i < 50; i++) {
    g_autoptr (GstSample) sample = pull (busy, "sink");
    require_color (sample, INVERTED_COLOR);
  }
  g_thread_join (thread);
  stop (busy);

  /* Every frame holds the context, so it ends only if none has leaked. */
  cudapipe_wait_for_cleanup ();
  g_object_unref (context);
  require (context == NULL, "Something is still allocated.");
  g_print ("Another thread freed every frame.\n");
  return 0;
}
