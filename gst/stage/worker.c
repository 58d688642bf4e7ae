/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/worker.h"

#define NEWEST (CUDAPIPE_FRAMES_IN_FLIGHT - 1)

CudapipeWorker *
cudapipe_worker_new (CudapipeContext *context, CudapipeWorkQueue *watcher, GError **error)
{
  CudapipeStream stream = { 0 };

  if (!cudapipe_stream_open (&stream, context, error))
    return NULL;
  CudapipeWorker *worker = g_new0 (CudapipeWorker, 1);
  worker->context = stream.context;
  worker->stream = stream;
  worker->watcher = watcher;
  return worker;
}

void
cudapipe_worker_free (CudapipeWorker *worker)
{
  for (int i = 0; i < CUDAPIPE_FRAMES_IN_FLIGHT; i++)
    cudapipe_mark_replace (&worker->in_flight[i], NULL);
  for (int i = 0; i < CUDAPIPE_N_POOLS; i++)
    g_clear_pointer (&worker->pools[i].recycler, cudapipe_recycler_close);
  cudapipe_stopwatch_clear (&worker->stopwatch, worker->context);
  cudapipe_stream_close (&worker->far_stream);
  cudapipe_stream_close (&worker->stream);
  g_free (worker);
}

GstBuffer *
cudapipe_worker_new_buffer (CudapipeWorker *worker, CudapipePoolRole role,
    const CudapipeLayout *layout, gboolean on_device, GError **error)
{
  GstVideoInfo placed = on_device ? cudapipe_layout_device_info (layout) : layout->info;
  __auto_type pool = &worker->pools[role];

  if (!pool->recycler || pool->on_device != on_device ||
      !gst_video_info_is_equal (&pool->placed, &placed)) {
    g_clear_pointer (&pool->recycler, cudapipe_recycler_close);
    pool->recycler = on_device ? cudapipe_recycler_new_device (worker->context, &placed)
                               : cudapipe_recycler_new_pinned (worker->context, placed.size);
    pool->placed = placed;
    pool->on_device = on_device;
  }

  GstMemory *memory = cudapipe_recycler_take (pool->recycler, error);
  if (!memory)
    return NULL;
  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  cudapipe_layout_add_meta (layout, buffer, &placed);
  return buffer;
}

void
cudapipe_worker_add_frame (CudapipeWorker *worker, CudapipeMark *mark)
{
  cudapipe_mark_replace (&worker->in_flight[0], NULL);
  for (int i = 0; i < NEWEST; i++)
    worker->in_flight[i] = worker->in_flight[i + 1];
  worker->in_flight[NEWEST] = cudapipe_mark_ref (mark);
}

CudapipeMark *
cudapipe_worker_last_frame (const CudapipeWorker *worker)
{
  return worker->in_flight[NEWEST];
}

static GstFlowReturn
wait_for_frame (CudapipeWorker *worker, CudapipeMark *mark, GError **error)
{
  if (mark && !cudapipe_work_queue_wait_for_mark (worker->watcher, mark))
    return GST_FLOW_FLUSHING;
  return !mark || cudapipe_mark_wait (mark, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

GstFlowReturn
cudapipe_worker_wait_for_room (CudapipeWorker *worker, GError **error)
{
  CudapipeMark *last_but_one = worker->in_flight[NEWEST - 1];

  worker->stream.nap = cudapipe_pace_note_frame (&worker->pace, g_get_monotonic_time (),
      last_but_one && !cudapipe_mark_was_seen (last_but_one));
  return wait_for_frame (worker, worker->in_flight[0], error);
}

GstFlowReturn
cudapipe_worker_finish (CudapipeWorker *worker, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;

  for (int i = 0; flow == GST_FLOW_OK && i < CUDAPIPE_FRAMES_IN_FLIGHT; i++)
    flow = wait_for_frame (worker, worker->in_flight[i], error);
  return flow != GST_FLOW_OK || cudapipe_work_queue_drain (worker->watcher) ? flow
                                                                            : GST_FLOW_FLUSHING;
}
