/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between GL textures and CUDA memory, beside the stock elements. */
#include "flow.h"
#include "report.h"
#include "row.h"

#include <math.h>

typedef struct {
  Supply supply;
  const char *ours, *stock, *memory;
} Crossing;

static gboolean
has_opengl (void)
{
  g_autoptr (GstElement) pipeline = gst_parse_launch ("gltestsrc ! fakesink", NULL);

  if (!pipeline)
    return FALSE;
  gboolean works = gst_element_set_state (pipeline, GST_STATE_PAUSED) == GST_STATE_CHANGE_ASYNC &&
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return works;
}

static Flow
measure (const Crossing *crossing, gboolean stock)
{
  g_autofree char *caps = caps_from_shorthand ("RGBA:1920x1080");
  g_autoptr (Footage) footage = footage_new (caps, FOOTAGE_MOST_FRAMES, FALSE);
  g_autofree char *elements = g_strdup_printf (
      "%s ! video/x-raw(%s)", stock ? crossing->stock : crossing->ours, crossing->memory);
  Recipe recipe = { { footage, crossing->supply }, elements, stock, .video_meta = TRUE };

  return measure_flow (&(FlowPlan){ &recipe, 1, options.seconds });
}

static void
run_crossing (gconstpointer data)
{
  const Crossing *crossing = data;

  if (!HAVE_GL || !has_opengl ()) {
    report_note ("not measured", "there is no OpenGL");
    return;
  }
  Flow ours = measure (crossing, FALSE);
  report_flow ("ours", &ours);
  report_target ("frames through the host", ours.stats.slow_frames, AT_MOST, 0);
  Flow stock = stock_has (crossing->stock) ? measure (crossing, TRUE) : FLOW_NOT_MEASURED;
  report_flow ("stock", &stock);
  report_target ("times stock's rate", ours.rate / stock.rate, AT_LEAST, 1);
}

const Row gl_rows[] = {
  { "gl/upload", "1080p RGBA from GL textures to CUDA memory", run_crossing,
      &(const Crossing){ SUPPLY_GL_MEMORY, "cudapipeupload", "cudaupload", "memory:CUDAMemory" } },
  { "gl/download", "1080p RGBA from CUDA memory to GL textures", run_crossing,
      &(const Crossing){
          SUPPLY_CUDA_MEMORY, "cudapipedownload", "cudadownload", "memory:GLMemory" } },
  { NULL },
};
