/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latency of a live key from host to host, with every cache off. */
#include "ceilings.h"
#include "effects.h"
#include "flow.h"
#include "report.h"
#include "row.h"
#include "trial.h"

/* The first is the one that the target names. timeoverlay renders its text on the CPU, and holds
 * the frame meanwhile, so the second shows what that costs. */
static const struct {
  const char *who, *caps;
  gboolean with_clock;
} keys[] = {
  { "ours", "v210:3840x2160", TRUE },
  { "ours, with no clock", "v210:3840x2160", FALSE },
  { "ours, in 1080p UYVY", "UYVY:1920x1080", TRUE },
};

/* Both sources cross the link. They show the same picture, so the key changes no patch. The mix's
 * latency only keeps it from giving up on a frame: it does not wait when both have come. */
static Flow
measure_key (const Footage *footage, const char *caps, gboolean with_clock)
{
  const Effect *lut = effect_named ("lut3d");
  g_autofree char *elements = g_strdup_printf (
      "tee name=split split. ! queue ! cudapipeupload ! %s mix.sink_0 "
      "split. ! queue ! cudapipeupload ! mix.sink_1 "
      "cudamix name=mix latency=%" G_GUINT64_FORMAT " sink_1::input=background "
      "effects=\"key, spill=0; %s\" ! cudapipedownload ! %s",
      with_clock ? "timeoverlay halignment=center valignment=center font-desc=\"Sans 6\" !" : "",
      (guint64) (100 * GST_SECOND), lut->chain, caps);
  Recipe recipe = { { footage, SUPPLY_OFFERED_POOL, 60 }, elements, .change = lut->change };

  return measure_flow (
      &(FlowPlan){ &recipe, 1, 8 * options.seconds, .catch_up_seconds = 4 * options.seconds });
}

static void
report_link (const char *who, gsize frame_bytes)
{
  double up = measure_link ("up", frame_bytes, 0), down = measure_link ("down", 0, frame_bytes);

  report_figure (who, "link alone, two frames up and one down", (2 / up + 1 / down) * 1e6, "us");
}

static void
try_key (guint index, gconstpointer data, double *latency_p99)
{
  g_autoptr (GstElementFactory) clock = gst_element_factory_find ("timeoverlay");
  g_autofree char *caps = caps_from_shorthand (keys[index].caps);
  g_autoptr (Footage) footage = footage_new (caps, 2, FALSE);

  gpu_open ();
  trial_wait_for_turn ();
  if (keys[index].with_clock && !clock)
    report_note ("clock", "left out, since there is no timeoverlay");

  Flow flow = measure_key (footage, caps, keys[index].with_clock && clock);
  report_figure (keys[index].who, "first frame", flow.first_frame * 1e3, "ms");
  report_latency (keys[index].who, &flow);
  report_link (keys[index].who, footage->info.size);
  *latency_p99 = flow.latency_p99;
}

static void
run_keys (gconstpointer data)
{
  guint n_failed = 0;
  g_autofree double *latencies = run_trials (try_key, NULL, G_N_ELEMENTS (keys), 1, &n_failed);

  report_note ("stock is skipped", "cudacompositor cannot key, and takes no v210");
  report_target ("99th-percentile latency, in ms", latencies[0] * 1e3, AT_MOST, 2.5);
  fail_row_for_trials (n_failed);
}

const Row key_rows[] = {
  { "mix/key", "a 4K v210 key at 60 fps with a LUT and a clock, host to host", run_keys,
      .starts_cuda_itself = TRUE },
  { NULL },
};
