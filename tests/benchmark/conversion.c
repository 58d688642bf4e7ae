/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one conversion between frames on the GPU, to time its kernels or to weigh its memory. */
#include "conversion.h"

#include "ceilings.h"
#include "report.h"
#include "row.h"

#include <math.h>

/* A pool settles at this many, and none of them may be idle when the memory is weighed. */
#define FRAMES_FOR_MEMORY 5

struct ConversionRun {
  Footage *footage, *other_footage;
  char *elements;
  Stream *stream;
  gsize bytes;
  guint n_frames;
  const GstVideoRectangle *changed;
};

guint
frames_to_time (void)
{
  return MAX (3, 100 * options.seconds);
}

static ConversionRun *
run_new (const Conversion *conversion, Supply supply)
{
  g_autofree char *in = caps_from_shorthand (conversion->in);
  g_autofree char *out = caps_from_shorthand (conversion->out);
  g_autofree char *on_device = caps_in_memory (out, "memory:CUDAMemory");
  const View *view = &conversion->view;
  double in_view = (1 - view->left - view->right) * (1 - view->top - view->bottom);
  gboolean is_timed = supply == SUPPLY_CUDA_MEMORY;
  guint n_held = is_timed ? frames_to_defeat_cache (caps_frame_bytes (out)) : FRAMES_FOR_MEMORY;
  ConversionRun *run = g_new0 (ConversionRun, 1);

  run->footage = footage_new (
      in, is_timed ? 2 : 1, conversion->grey_patches || caps_are_grey (in) || caps_are_grey (out));
  if (conversion->other_in) {
    g_autofree char *other_in = caps_from_shorthand (conversion->other_in);
    run->other_footage = footage_new (other_in, run->footage->n_frames, FALSE);
  }
  run->elements = g_strdup_printf ("%s ! %s", conversion->elements, on_device);
  run->bytes = in_view * caps_frame_bytes (in) + caps_frame_bytes (out);
  run->n_frames = is_timed ? 1 + 2 * n_held + frames_to_time () : n_held;
  run->changed = conversion->changed;
  run->stream = stream_new (
      &(Recipe){ { run->footage, supply }, run->elements, conversion->stock, .video_meta = TRUE,
          conversion->change, .view = *view, conversion->may_fail, run->other_footage });
  if (conversion->stock && in_view < 1)
    stream_crop_by_meta (run->stream);
  stream_limit_frames (run->stream, run->n_frames);
  bench_sink_hold (run->stream->sink, n_held);
  stream_set_state (run->stream, GST_STATE_PAUSED);
  return run;
}

static void
run_free (ConversionRun *run)
{
  stream_free (run->stream);
  footage_free (run->footage);
  g_clear_pointer (&run->other_footage, footage_free);
  g_free (run->elements);
  g_free (run);
}

static gboolean
has_failed (ConversionRun *run)
{
  return g_atomic_pointer_get (&run->stream->error) != NULL;
}

/* To the last frame, unless it fails. */
static void
play (ConversionRun *run)
{
  if (!has_failed (run))
    stream_set_state (run->stream, GST_STATE_PLAYING);
  stream_wait_for_frames (run->stream, run->n_frames);
}

ConversionRun *
conversion_prepare (const Conversion *conversion)
{
  return run_new (conversion, SUPPLY_CUDA_MEMORY);
}

void
conversion_wait (ConversionRun *run)
{
  stream_wait_for_preroll (run->stream);
}

ConversionResult
conversion_measure (ConversionRun *run)
{
  ConversionResult result = { 0 };
  StreamStats before = { 0 }, after = { 0 };

  conversion_wait (run);
  cudapipe_wait_for_cleanup ();
  result.floor = run->bytes / device_copy_rate ();

  /* The first frame was converted for the preroll, with whatever a new geometry needs. */
  stream_add_stats (run->stream, &before);
  kernel_timer_start ();
  play (run);
  result.time = kernel_timer_stop (run->n_frames - 1, frames_to_time ());
  if (has_failed (run))
    result.time.seconds = NAN;

  stream_add_stats (run->stream, &after);
  result.launches = (double) (after.launches - before.launches) / (run->n_frames - 1);
  result.fault = stream_find_fault (run->stream, 1);
  if (run->changed && !result.fault) {
    g_autoptr (GstBuffer) buffer = bench_sink_take (run->stream->sink);
    g_autofree char *difference = footage_compare_outside (run->footage, buffer, run->changed);
    result.kept_bytes = !difference;
  }
  run_free (run);
  return result;
}

ConversionResult
conversion_report_time (const Conversion *conversion, const char *who, const char *what)
{
  ConversionResult result = conversion_measure (conversion_prepare (conversion));

  report_fault (conversion->elements, conversion->stock, g_steal_pointer (&result.fault));
  result.time.seconds = report_kernel_time (who, what, result.time);
  return result;
}

ConversionResult
conversion_report (const Conversion *conversion, const char *what)
{
  ConversionResult result = conversion_report_time (conversion, "ours", what);

  report_figure ("floor", what, result.floor * 1e6, "us");
  return result;
}

void
conversion_compile (const Conversion *conversion)
{
  ConversionRun *run = run_new (conversion, SUPPLY_ONE_CUDA_FRAME);

  conversion_wait (run);
  run_free (run);
}

static double
settled_used_bytes (void)
{
  cudapipe_wait_for_cleanup ();
  gpu_wait ();
  return gpu_used_bytes ();
}

/* What stopping gives back, while the source keeps its frame and every output frame is held. */
double
conversion_measure_extra_memory (const Conversion *conversion)
{
  ConversionRun *run = run_new (conversion, SUPPLY_ONE_CUDA_FRAME);
  g_autoptr (GstBufferList) outputs = gst_buffer_list_new ();

  conversion_wait (run);
  play (run);
  for (GstBuffer *buffer; (buffer = bench_sink_take (run->stream->sink));)
    gst_buffer_list_add (outputs, buffer);
  gpu_wait ();
  double running = has_failed (run) ? NAN : settled_used_bytes ();
  stream_set_state (run->stream, GST_STATE_NULL);
  double stopped = settled_used_bytes ();
  run_free (run);
  return running - stopped;
}

gboolean
stock_takes (const char *element, const char *shorthand)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (element);
  g_autofree char *text = caps_from_shorthand (shorthand);
  g_autofree char *on_device = caps_in_memory (text, "memory:CUDAMemory");
  g_autoptr (GstCaps) caps = gst_caps_from_string (on_device);

  return caps && gst_element_factory_can_sink_any_caps (factory, caps);
}
