/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/stats.h"

#include "cuda/debug.h"
#include "memory/pool.h"

/* Reused memory is staged once before it is pinned, which is not worth a word. */
#define STAGED_FRAMES_TO_OVERLOOK 64

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-stats", "Statistics and slow paths")

void
cudapipe_stats_read_stopwatch (CudapipeElement *self)
{
  GstClockTime time = cudapipe_stopwatch_read (&self->worker->stopwatch, self->worker->context);

  if (GST_CLOCK_TIME_IS_VALID (time)) {
    GST_OBJECT_LOCK (self);
    self->stats.timed_frames++;
    self->stats.timed_time += time;
    GST_OBJECT_UNLOCK (self);
  }
}

void
cudapipe_stats_count_frame (CudapipeElement *self)
{
  guint pool_frames = 0;
  guint64 pool_bytes = 0;

  for (int i = 0; i < CUDAPIPE_N_POOLS; i++) {
    CudapipeRecycler *recycler = self->worker->pools[i].recycler;
    guint count = recycler ? cudapipe_recycler_measure (recycler, &pool_bytes) : 0;
    pool_frames = MAX (pool_frames, count);
  }
  cudapipe_stats_read_stopwatch (self);

  GST_OBJECT_LOCK (self);
  self->stats.frames++;
  self->stats.slow_frames += self->frame_was_slow;
  self->stats.pool_frames = pool_frames;
  self->stats.pool_bytes = pool_bytes;
  GST_OBJECT_UNLOCK (self);
  self->frame_was_slow = FALSE;
}

void
cudapipe_stats_count_work (CudapipeElement *self, gsize bytes, guint launches)
{
  GST_OBJECT_LOCK (self);
  self->stats.gpu_frames++;
  self->stats.bytes += bytes;
  self->stats.launches += launches;
  GST_OBJECT_UNLOCK (self);
}

void
cudapipe_stats_count_compiles (CudapipeElement *self, guint compiles)
{
  GST_OBJECT_LOCK (self);
  self->stats.compiles += compiles;
  GST_OBJECT_UNLOCK (self);
}

void
cudapipe_stats_note_slow_path (CudapipeElement *self, CudapipeSlowPath path)
{
  static const char *const explanations[] = {
    [CUDAPIPE_SLOW_STAGED] =
        "Frames arrive in memory that cannot be pinned, so the CPU copies each "
        "one first. Using the offered pool, or reusing memory, is faster.",
    [CUDAPIPE_SLOW_PINNED_LIMIT] = "No more host memory can be pinned, so frames cross in ordinary "
                                   "memory. Hold fewer frames, or raise CUDAPIPE_PINNED_LIMIT_MB.",
    [CUDAPIPE_SLOW_NO_PEER] =
        "The two GPUs have no peer access, so frames cross through pinned host memory.",
    [CUDAPIPE_SLOW_NOT_ON_GPU] = "Frames arrive in system memory although the caps say "
                                 "memory:CUDAMemory, so each one is copied first.",
    [CUDAPIPE_SLOW_REALIGNED] = "Frames arrive with an address or a pitch that is not a multiple "
                                "of 16, so each one is copied on the GPU first.",
    [CUDAPIPE_SLOW_NO_COMPILER] = "NVRTC was not found, so conversion uses the slower generic "
                                  "kernels. \"cudapipe info\" says where it was looked for.",
    [CUDAPIPE_SLOW_GL_THROUGH_HOST] =
        "OpenGL frames cross through host memory. To stay on the GPU, they need NVIDIA's "
        "desktop OpenGL 3 or later, on the same GPU as CUDA.",
  };

  if (path == CUDAPIPE_SLOW_NONE)
    return;
  self->frame_was_slow = TRUE;
  if ((self->slow_paths_told & 1U << path) ||
      (path == CUDAPIPE_SLOW_STAGED && self->stats.slow_frames < STAGED_FRAMES_TO_OVERLOOK))
    return;
  self->slow_paths_told |= 1U << path;
  GST_ELEMENT_INFO (self, CORE, FAILED, ("%s", explanations[path]), ("%s", explanations[path]));
}

GstStructure *
cudapipe_stats_to_structure (CudapipeElement *self)
{
  GST_OBJECT_LOCK (self);
  CudapipeStats stats = self->stats;
  g_autoptr (GstBufferPool) offered =
      self->offered_pool ? gst_object_ref (self->offered_pool) : NULL;
  GST_OBJECT_UNLOCK (self);

  guint64 offered_bytes = 0;
  guint offered_frames = offered ? cudapipe_pool_count (offered, &offered_bytes) : 0;
  GstClockTime gpu_time = stats.timed_frames
      ? gst_util_uint64_scale (stats.timed_time, stats.gpu_frames, stats.timed_frames)
      : 0;

  return gst_structure_new ("cudapipe-stats", "frames", G_TYPE_UINT64, stats.frames, "slow-frames",
      G_TYPE_UINT64, stats.slow_frames, "bytes", G_TYPE_UINT64, stats.bytes, "launches",
      G_TYPE_UINT64, stats.launches, "compiles", G_TYPE_UINT64, stats.compiles, "gpu-time",
      G_TYPE_UINT64, gpu_time, "pool-frames", G_TYPE_UINT, MAX (stats.pool_frames, offered_frames),
      "pool-bytes", G_TYPE_UINT64, stats.pool_bytes + offered_bytes, NULL);
}
