/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernel-timer.h"

#include "gpu.h"
#include "report.h"

#include <dlfcn.h>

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
G_LOCK_DEFINE_STATIC (launches);

static void CUPTIAPI
give_buffer (uint8_t **buffer, size_t *size, size_t *most_records)
{
  *buffer = g_malloc0 (RECORDS_SIZE);
  *size = RECORDS_SIZE;
  *most_records = 0;
}

static void CUPTIAPI
read_buffer (CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
  CUpti_Activity *record = NULL;

  G_LOCK (launches);
  while (used && CUPTI (cuptiActivityGetNextRecord, buffer, used, &record) == CUPTI_SUCCESS) {
    /* Later versions of the record only add fields at its end. */
    const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *) record;
    if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL ||
        record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      Launch launch = { kernel->correlationId, (kernel->end - kernel->start) * 1e-9 };
      g_array_append_val (launches, launch);
    }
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
  return usable && CUPTI (cuptiActivityEnable, CUPTI_ACTIVITY_KIND_KERNEL) == CUPTI_SUCCESS;
}

static void
stop_profiler (void)
{
  if (CUPTI (cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != CUPTI_SUCCESS ||
      CUPTI (cuptiActivityDisable, CUPTI_ACTIVITY_KIND_KERNEL) != CUPTI_SUCCESS)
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

static void
wait_for_gpu (void)
{
  gpu_check (((CUresult (*) (void)) gpu_symbol ("cuCtxSynchronize")) (), "cuCtxSynchronize");
}

void
kernel_timer_start (void)
{
  if (!launches)
    launches = g_array_new (FALSE, FALSE, sizeof (Launch));
  wait_for_gpu ();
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

  wait_for_gpu ();
  double elapsed = now_seconds () - start_time;
  if (profiling)
    stop_profiler ();

  /* Launches that belong to no frame, such as one that builds a table, come first. */
  guint per_frame = launches->len / n_frames;
  if (per_frame == 0)
    return (KernelTime){ elapsed / n_frames, 0 };
  g_array_sort (launches, compare_order);
  g_array_set_size (sums, n_timed);
  for (guint i = 0; i < n_timed * per_frame; i++)
    g_array_index (sums, double, i / per_frame) +=
        g_array_index (launches, Launch, launches->len - 1 - i).seconds;
  return (KernelTime){ percentile (sums, 50), per_frame };
}
