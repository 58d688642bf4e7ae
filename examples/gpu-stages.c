/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One job in three stages, each on a GPU of its own where there are that many. */
#include "example.h"

#define N_STAGES 3
#define N_FRAMES 30

static int
count_devices (void)
{
  for (int count = 0; count < N_STAGES; count++) {
    g_autoptr (CudapipeContext) context = cudapipe_context_get_for_device (count, NULL);
    if (!context)
      return count;
  }
  return N_STAGES;
}

static void
report_stage (GstElement *pipeline, int stage, int expected_device)
{
  g_autofree char *name = g_strdup_printf ("stage%d", stage);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), name);
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_element (element, NULL);
  g_autoptr (GstStructure) stats = NULL;
  guint64 slow_frames = 0;

  require (
      cudapipe_context_get_device_id (context) == expected_device, "A stage is on the wrong GPU.");
  g_object_get (element, "stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "slow-frames", &slow_frames);
  g_print ("Stage %d ran on GPU %d%s.\n", stage, expected_device,
      slow_frames ? ", fed through the host" : "");
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  int n_devices = count_devices ();
  g_autoptr (GString) description = g_string_new (SOLID_COLOR "! cudapipeupload ");

  require (
      n_devices > 0, "There is no GPU. Try: CUDAPIPE_EMULATOR_DEVICES=3 cudapipe-emulate PROGRAM");
  for (int stage = 0; stage < N_STAGES; stage++)
    g_string_append_printf (description,
        "! cudaprocess name=stage%d cuda-device-id=%d effects=invert ! queue max-size-buffers=2 ",
        stage, stage % n_devices);
  g_string_append (
      description, "! cudapipedownload ! video/x-raw ! appsink name=sink sync=false max-buffers=2");
  GstElement *pipeline = play (description->str);

  for (int i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstSample) sample = pull (pipeline, "sink");
    require_color (sample, INVERTED_COLOR);
  }
  for (int stage = 0; stage < N_STAGES; stage++)
    report_stage (pipeline, stage, stage % n_devices);
  stop (pipeline);
  return 0;
}
