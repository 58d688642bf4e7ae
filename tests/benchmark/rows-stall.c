/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The worst frame of a live stream while its geometry changes, or while a neighbour's does, beside
 * the stock elements' worst. */
#include "live.h"
#include "report.h"
#include "row.h"
#include "stream.h"
#include "trial.h"

#include <math.h>

#define ALLOWED_MILLISECONDS 3

static const char *const methods[] = { "bilinear", "lanczos", "nearest", "bicubic", "area" };

static guint
frames_in (double durations)
{
  return MAX (3, durations * options.seconds * LIVE_RATE);
}

/* FALSE if the trial needs the stock converter, and that is not there. */
static gboolean
wait_for_turn (gboolean stock)
{
  gpu_open ();
  gboolean possible = !stock || stock_has ("cudaconvertscale");
  trial_wait_for_turn ();
  return possible;
}

/* Trial 0 is stock's. Ours take each method, without and then with a look-up table. */
static LivePlan
plan_motion (Motion motion, guint trial)
{
  LivePlan plan = { motion, frames_in (1.5), .stock = trial == 0, .in_format = "NV12", "RGBA" };

  if (trial > 0) {
    plan.method = methods[(trial - 1) / 2];
    plan.effect = trial % 2 ? NULL : effect_named ("lut3d");
  }
  return plan;
}

static void
try_motion (guint index, gconstpointer motion, double *milliseconds)
{
  LivePlan plan = plan_motion (*(const Motion *) motion, index);
  g_autoptr (Live) live = live_new (&plan);

  *milliseconds = NAN;
  if (!wait_for_turn (plan.stock))
    return;
  live_go_on (live, live_start (live));
  *milliseconds = live_finish (live) * 1e3;
}

static void
run_motion (gconstpointer data)
{
  Motion motion = *(const Motion *) data;
  guint count = variants_allowed (2 * G_N_ELEMENTS (methods)), n_failed = 0;
  g_autofree double *times = run_trials (try_motion, data, 1 + count, 1, &n_failed);
  guint worst = 1 + find_worst (times + 1, count);

  report_figure ("stock", "worst frame", times[0], "ms");
  report_note ("stock", "aliased bilinear%s", motion == MOTION_ZOOM ? ", by crop metas" : "");
  for (guint i = 1; i <= count; i++) {
    LivePlan plan = plan_motion (motion, i);
    g_autofree char *what =
        g_strconcat ("worst frame, ", plan.method, plan.effect ? " with lut3d" : "", NULL);

    report_set_quiet (!options.verbose && i != worst);
    report_figure ("ours", what, times[i], "ms");
  }
  report_set_quiet (TRUE);
  report_figure ("ours", "worst frame", times[worst], "ms");
  report_set_quiet (FALSE);
  report_target (
      "ms later than stock's worst", times[worst] - times[0], AT_MOST, ALLOWED_MILLISECONDS);
  fail_row_for_trials (n_failed);
}

/* One that holds still starts and stops instead. The watched stream converts NV12 to RGBA. */
static const struct {
  const char *about;
  Motion motion;
  const char *in_format, *out_format;
} neighbours[] = {
  { "its output is dragged", MOTION_DRAG_OUTPUT, "NV12", "RGBA" },
  { "it starts and stops", MOTION_NONE, "NV12", "RGBA" },
  { "its input is dragged", MOTION_DRAG_INPUT, "NV12", "RGBA" },
  { "it starts and stops, with other formats", MOTION_NONE, "I420", "BGRx" },
};

/* Ours, whichever elements are watched. It keeps a kernel running for nine tenths of the time. */
static Stream *
start_slow_stream (const Footage *footage)
{
  Stream *stream = stream_new (&(Recipe){ { footage, SUPPLY_ONE_CUDA_FRAME, .live_rate = 30 },
      "cudaprocess kernel=\"" KERNEL_DIR "slow.cu\" kernel::milliseconds=30 ! "
      "video/x-raw(memory:CUDAMemory),format=RGBA",
      .video_meta = TRUE });

  stream_set_state (stream, GST_STATE_PLAYING);
  stream_wait_for_frames (stream, 3);
  return stream;
}

/* Even trials are ours, and odd ones stock's. */
static void
try_neighbour (guint index, gconstpointer data, double *milliseconds)
{
  gboolean stock = index % 2;
  Motion motion = neighbours[index / 2].motion;
  guint n_frames = frames_in (3);
  g_autofree char *small = caps_from_shorthand ("RGBA:320x180");
  g_autoptr (Footage) footage = footage_new (small, 1, FALSE);
  g_autoptr (Live) watched =
      live_new (&(LivePlan){ MOTION_NONE, n_frames, stock, .in_format = "NV12", "RGBA" });
  g_autoptr (Live) neighbour = live_new (&(LivePlan){ motion, motion == MOTION_NONE ? 3 : n_frames,
      stock, .in_format = neighbours[index / 2].in_format, neighbours[index / 2].out_format });

  *milliseconds = NAN;
  if (!wait_for_turn (stock))
    return;
  g_autoptr (Stream) slow = start_slow_stream (footage);
  if (motion != MOTION_NONE)
    live_start (neighbour);
  double start = live_start (watched);
  live_go_on (watched, start);
  if (motion != MOTION_NONE) {
    live_go_on (neighbour, start + 0.5 / LIVE_RATE);
    live_finish (neighbour);
  } else {
    do {
      live_go_on (neighbour, live_start (neighbour));
      live_finish (neighbour);
      live_stop (neighbour);
    } while (!live_has_sent_all (watched));
  }
  *milliseconds = live_finish (watched) * 1e3;
}

static void
run_neighbours (gconstpointer data)
{
  guint count = variants_allowed (G_N_ELEMENTS (neighbours)), n_failed = 0;
  g_autofree double *times = run_trials (try_neighbour, NULL, 2 * count, 1, &n_failed);
  double excess[G_N_ELEMENTS (neighbours)] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (neighbours); i++) {
    g_autofree char *what = g_strconcat ("worst frame while ", neighbours[i].about, NULL);
    double ours = i < count ? times[2 * i] : NAN, stock = i < count ? times[2 * i + 1] : NAN;

    excess[i] = ours - stock;
    report_set_quiet (i >= count);
    report_figure ("ours", what, ours, "ms");
    report_figure ("stock", what, stock, "ms");
  }
  report_set_quiet (FALSE);
  report_target ("ms later than stock's worst", excess[find_worst (excess, count)], AT_MOST,
      ALLOWED_MILLISECONDS);
  fail_row_for_trials (n_failed);
}

const Row stall_rows[] = {
  { "cold/zoom", "live 1080p, zoomed from 1x to 5x", run_motion, &(const Motion){ MOTION_ZOOM },
      .starts_cuda_itself = TRUE },
  { "cold/drag-input", "live, with a new input size on every frame", run_motion,
      &(const Motion){ MOTION_DRAG_INPUT }, .starts_cuda_itself = TRUE },
  { "cold/drag-output", "live 1080p, with a new output size on every frame", run_motion,
      &(const Motion){ MOTION_DRAG_OUTPUT }, .starts_cuda_itself = TRUE },
  { "cold/neighbour", "live 1080p, beside a 30 ms kernel and a neighbour that changes",
      run_neighbours, .starts_cuda_itself = TRUE },
  { NULL },
};
