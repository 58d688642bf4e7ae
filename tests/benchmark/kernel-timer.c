/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects CUPTI's records of the work on the GPU, and divides them among frames. */
#include "kernel-timer.h"

#include "gpu.h"
#include "report.h"

#include <dlfcn.h>
#include <math.h>

typedef struct {
  guint32 order;
  double seconds;
} Launch;

static GArray *launches;
static double start_time;
static gboolean profiling;

#if __has_include(<cupti_activity.h>)
#include <cupti_activity.h>

#define RECORDS_SIZE (1 << 20)
#define CUPTI(function, ...) (((__typeof__ (function) *) dlsym (cupti, #function)) (__VA_ARGS__))

static gpointer cupti;
static const CUpti_ActivityKind activities[] = { CUPTI_ACTIVITY_KIND_KERNEL,
  CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET };
G_LOCK_DEFINE_STATIC (launches);

static void CUPTIAPI
give_buffer (uint8_t **buffer, size_t *size, size_t *most_records)
{
  *buffer = g_malloc0 (RECORDS_SIZE);
  *size = RECORDS_SIZE;
  *most_records = 0;
}

static void
add_launch (guint32 order, guint64 start, guint64 end)
{
  Launch launch = { order, (end - start) * 1e-9 };
  g_array_append_val (launches, launch);
}

static void CUPTIAPI
read_buffer (CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
  CUpti_Activity *record = NULL;

  G_LOCK (launches);
  while (used && CUPTI (cuptiActivityGetNextRecord, buffer, used, &record) == CUPTI_SUCCESS) {
    /* Later versions of each record only add fields at its end. */
    const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *) record;
    const CUpti_ActivityMemcpy5 *copy = (const CUpti_ActivityMemcpy5 *) record;
    const CUpti_ActivityMemset4 *fill = (const CUpti_ActivityMemset4 *) record;

    if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL ||
        record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      add_launch (kernel->correlationId, kernel->start, kernel->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY &&
        copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD)
      add_launch (copy->correlationId, copy->start, copy->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
      add_launch (fill->correlationId, fill->start, fill->end);
  }
  G_UNLOCK (launches);
  g_free (buffer);
}

static gboolean
start_profiler (void)
{
  static const char *const names[] = { TOOLKIT_DIR "/lib64/libcupti.so", "libcupti.so",
    "libcupti.so.13", "libcupti.so.12" };
  static gboolean tried, usable;

  if (!tried) {
    tried = TRUE;
    for (guint i = 0; !cupti && i < G_N_ELEMENTS (names); i++)
      cupti = dlopen (names[i], RTLD_NOW);
    usable =
        cupti && CUPTI (cuptiActivityRegisterCallbacks, give_buffer, read_buffer) == CUPTI_SUCCESS;
  }
  for (guint i = 0; usable && i < G_N_ELEMENTS (activities); i++)
    usable = CUPTI (cuptiActivityEnable, activities[i]) == CUPTI_SUCCESS;
  return usable;
}

static void
stop_profiler (void)
{
  gboolean stopped =
      CUPTI (cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;

  for (guint i = 0; stopped && i < G_N_ELEMENTS (activities); i++)
    stopped = CUPTI (cuptiActivityDisable, activities[i]) == CUPTI_SUCCESS;
  if (!stopped)
    fail_row ("CUPTI cannot hand over its records");
}

#else

static gboolean
start_profiler (void)
{
  return FALSE;
}

static void
stop_profiler (void)
{
}

#endif

void
kernel_timer_start (void)
{
  if (!launches)
    launches = g_array_new (FALSE, FALSE, sizeof (Launch));
  gpu_wait ();
  g_array_set_size (launches, 0);
  profiling = start_profiler ();
  start_time = now_seconds ();
}

static int
compare_order (gconstpointer a, gconstpointer b)
{
  guint32 first = ((const Launch *) a)->order, second = ((const Launch *) b)->order;
  return (first > second) - (first < second);
}

KernelTime
kernel_timer_stop (guint n_frames, guint n_timed)
{
  g_autoptr (GArray) sums = g_array_new (FALSE, TRUE, sizeof (double));

  gpu_wait ();
  double elapsed = now_seconds () - start_time;
  if (profiling)
    stop_profiler ();

  /* Launches that belong to no frame, such as one that builds a table, come first. */
  guint per_frame = launches->len / n_frames;
  if (per_frame == 0)
    return (KernelTime){ elapsed / n_frames, FALSE };
  g_array_sort (launches, compare_order);
  g_array_set_size (sums, n_timed);
  for (guint i = 0; i < n_timed * per_frame; i++)
    g_array_index (sums, double, i / per_frame) +=
        g_array_index (launches, Launch, launches->len - 1 - i).seconds;
  return (KernelTime){ percentile (sums, 50), TRUE, spread_of (sums) };
}

double
report_kernel_time (const char *who, const char *what, KernelTime time)
{
  double seconds = time.exact ? time.seconds : NAN;

  report_with_spread (who, what, seconds * 1e6, time.spread * 1e6, "us");
  if (!time.exact && !isnan (time.seconds))
    report_figure (who, "wall time, with no CUPTI", time.seconds * 1e6, "us");
  return seconds;
}
