/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stage's part in each frame: its pools, its back-pressure, and the frames in flight. */
#include "cuda/debug.h"
#include "cuda/right-of-way.h"
#include "memory/copy.h"
#include "memory/pinned-memory.h"
#include "stage/stats.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxInitialize(reserved) ((void) 0)
#define nvtxRangePushA(name) ((void) 0)
#define nvtxRangePop() ((void) 0)
#endif

#define NEWEST (CUDAPIPE_FRAMES_IN_FLIGHT - 1)

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-work", "The pools and the pace of each element")

/* NVTX's own start on first use races with calls from other threads. */
static gpointer
start_nvtx (gpointer unused)
{
  nvtxInitialize (NULL);
  return NULL;
}

void
cudapipe_stage_begin_frame (CudapipeStage *stage)
{
  static GOnce nvtx = G_ONCE_INIT;

  g_once (&nvtx, start_nvtx, NULL);
  cudapipe_traffic_enter ();
  nvtxRangePushA (GST_OBJECT_NAME (stage->element));
}

void
cudapipe_stage_end_frame (CudapipeStage *stage, GstFlowReturn flow, const GError *error)
{
  nvtxRangePop ();
  cudapipe_traffic_leave ();
  if (error)
    cudapipe_stage_fail (stage, error);
  else if (flow == GST_FLOW_OK)
    cudapipe_stats_count_frame (stage);
}

void
cudapipe_stage_warn_once (CudapipeStage *stage, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (g_hash_table_add (stage->warnings, text))
    GST_ELEMENT_WARNING (stage->element, STREAM, FORMAT, ("%s", text), (NULL));
}

gboolean
cudapipe_stage_can_reach (const CudapipeStage *stage, const CudapipePlanes *planes)
{
  return planes->context && planes->context->handle == stage->stream.context->handle;
}

static void
replace_pool (
    CudapipeStage *stage, CudapipeStagePool *pool, const GstVideoInfo *placed, gboolean on_device)
{
  CudapipeContext *context = stage->stream.context;
  CudapipeRecycler *recycler = on_device ? cudapipe_recycler_new_device (context, placed)
                                         : cudapipe_recycler_new_pinned (context, placed->size);

  GST_INFO_OBJECT (stage->element, "New pool %p, for %dx%d frames in %s memory",
      (gpointer) recycler, placed->width, placed->height, on_device ? "device" : "pinned");
  GST_OBJECT_LOCK (stage->element);
  g_autoptr (CudapipeRecycler) old = pool->recycler;
  *pool = (CudapipeStagePool){ recycler, *placed, on_device };
  GST_OBJECT_UNLOCK (stage->element);
}

/* Memory from the cache holds another frame, which would show between this one's rows. */
static void
zero_padding_once (GstMemory *memory, const CudapipeLayout *layout)
{
  CudapipeBacking *backing = cudapipe_pinned_memory_get_backing (memory);

  if (!backing->has_zero_padding)
    cudapipe_zero_padding (cudapipe_pinned_memory_get_data (memory), layout);
  backing->has_zero_padding = TRUE;
}

gboolean
cudapipe_stage_fill_buffer (CudapipeStage *stage, GstBuffer *buffer, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error)
{
  GstVideoInfo placed = on_device ? cudapipe_layout_device_info (layout) : layout->info;
  CudapipeStagePool *pool = &stage->pools[role];

  if (!pool->recycler || pool->on_device != on_device ||
      !gst_video_info_is_equal (&pool->placed, &placed))
    replace_pool (stage, pool, &placed, on_device);

  GstMemory *memory = cudapipe_recycler_take (pool->recycler, error);
  if (!memory)
    return FALSE;
  if (!on_device)
    zero_padding_once (memory, layout);
  gst_buffer_append_memory (buffer, memory);
  cudapipe_layout_add_meta (layout, buffer, &placed);
  return TRUE;
}

GstBuffer *
cudapipe_stage_new_buffer (CudapipeStage *stage, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  return cudapipe_stage_fill_buffer (stage, buffer, role, layout, on_device, error)
      ? g_steal_pointer (&buffer)
      : NULL;
}

void
cudapipe_stage_add_frame (CudapipeStage *stage, CudapipeMark *end)
{
  cudapipe_mark_replace (&stage->in_flight[0], NULL);
  for (int i = 0; i < NEWEST; i++)
    stage->in_flight[i] = stage->in_flight[i + 1];
  stage->in_flight[NEWEST] = cudapipe_mark_ref (end);
}

gboolean
cudapipe_stage_submit (CudapipeStage *stage, CudapipeSubmission *submission, GError **error)
{
  submission->stream = &stage->stream;
  submission->queue = stage->queue;
  submission->stopwatch = &stage->stopwatch;
  if (!cudapipe_submit (submission, error))
    return FALSE;
  cudapipe_stage_add_frame (stage, submission->end);
  return TRUE;
}

CudapipeMark *
cudapipe_stage_last_frame (const CudapipeStage *stage)
{
  return stage->in_flight[NEWEST];
}

static GstFlowReturn
wait_for_frame (CudapipeStage *stage, CudapipeMark *mark, GError **error)
{
  if (mark && !cudapipe_work_queue_wait_for_mark (stage->queue, mark))
    return GST_FLOW_FLUSHING;
  return !mark || cudapipe_mark_wait (mark, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

GstFlowReturn
cudapipe_stage_wait_for_room (CudapipeStage *stage, GError **error)
{
  CudapipeMark *last_but_one = stage->in_flight[NEWEST - 1];
  guint interval = cudapipe_pace_note_frame (&stage->pace, g_get_monotonic_time (),
      last_but_one && !cudapipe_mark_was_seen (last_but_one));

  if (!interval != !stage->stream.poll_interval)
    GST_DEBUG_OBJECT (
        stage->element, "Frames are now awaited by %s", interval ? "polling" : "interrupt");
  stage->stream.poll_interval = interval;
  return wait_for_frame (stage, stage->in_flight[0], error);
}

GstFlowReturn
cudapipe_stage_wait_for_all (CudapipeStage *stage, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (int i = 0; flow == GST_FLOW_OK && i < CUDAPIPE_FRAMES_IN_FLIGHT; i++)
    flow = wait_for_frame (stage, stage->in_flight[i], error);
  return flow != GST_FLOW_OK || cudapipe_work_queue_drain (stage->queue) ? flow : GST_FLOW_FLUSHING;
}

void
cudapipe_stage_drain (CudapipeStage *stage)
{
  g_autoptr (GError) error = NULL;

  if (cudapipe_stage_wait_for_all (stage, &error) == GST_FLOW_ERROR)
    cudapipe_stage_fail (stage, error);
  cudapipe_stats_read_stopwatch (stage);
}
