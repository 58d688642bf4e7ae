/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conversion.h"

#include "ceilings.h"
#include "row.h"

struct ConversionRun {
  Footage *footage;
  char *elements;
  Stream *stream;
  gsize bytes;
  guint n_frames;
};

guint
frames_to_time (void)
{
  return MAX (3, 100 * options.seconds);
}

ConversionRun *
conversion_prepare (const Conversion *conversion)
{
  g_autofree char *in = caps_from_shorthand (conversion->in);
  g_autofree char *out = caps_from_shorthand (conversion->out);
  g_autofree char *on_device = caps_in_memory (out, "memory:CUDAMemory");
  guint n_held = frames_to_defeat_cache (caps_frame_bytes (out));
  ConversionRun *run = g_new0 (ConversionRun, 1);

  run->footage = footage_new (in, 2, caps_are_grey (in) || caps_are_grey (out));
  run->elements = g_strdup_printf ("%s ! %s", conversion->elements, on_device);
  run->bytes = caps_frame_bytes (in) + caps_frame_bytes (out);
  run->n_frames = 1 + 2 * n_held + frames_to_time ();
  run->stream = stream_new (&(Recipe){ { run->footage, SUPPLY_CUDA_MEMORY }, run->elements,
      conversion->stock, .video_meta = TRUE, conversion->change });
  g_object_set (run->stream->source, "num-buffers", run->n_frames, NULL);
  bench_sink_hold (run->stream->sink, n_held);
  stream_set_state (run->stream, GST_STATE_PAUSED);
  return run;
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
  StreamStats stats = { 0 };

  conversion_wait (run);
  cudapipe_wait_for_cleanup ();
  result.floor = run->bytes / device_copy_rate ();

  /* The first frame was converted for the preroll. */
  kernel_timer_start ();
  stream_set_state (run->stream, GST_STATE_PLAYING);
  stream_wait_for_frames (run->stream, run->n_frames);
  result.time = kernel_timer_stop (run->n_frames - 1, frames_to_time ());

  stream_add_stats (run->stream, &stats);
  result.launches = (double) stats.launches / run->n_frames;
  result.fault = stream_find_fault (run->stream, 1);
  stream_free (run->stream);
  footage_free (run->footage);
  g_free (run->elements);
  g_free (run);
  return result;
}
