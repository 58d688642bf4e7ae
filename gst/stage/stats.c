/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts what a stage does, and tells the application of each slow path. */
#include "stage/stats.h"

#include "cuda/debug.h"
#include "memory/pool.h"

/* Memory that upstream reuses is staged once before it is pinned. The application is not told of
 * the slow path until this many frames have taken it. */
#define STAGED_FRAMES_TO_OVERLOOK 64

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-stats", "Statistics and slow paths")

void
cudapipe_stats_read_stopwatch (CudapipeStage *stage)
{
  GstClockTime time = cudapipe_stopwatch_read (&stage->stopwatch, stage->stream.context);

  if (GST_CLOCK_TIME_IS_VALID (time)) {
    GST_OBJECT_LOCK (stage->element);
    stage->stats.timed_frames++;
    stage->stats.timed_time += time;
    GST_OBJECT_UNLOCK (stage->element);
  }
}

void
cudapipe_stats_count_frame (CudapipeStage *stage)
{
  cudapipe_stats_read_stopwatch (stage);

  GST_OBJECT_LOCK (stage->element);
  stage->stats.frames++;
  stage->stats.slow_frames += stage->frame_was_slow;
  GST_OBJECT_UNLOCK (stage->element);
  stage->frame_was_slow = FALSE;
}

void
cudapipe_stats_count_work (CudapipeStage *stage, gsize bytes, guint launches)
{
  GST_OBJECT_LOCK (stage->element);
  stage->stats.gpu_frames++;
  stage->stats.bytes += bytes;
  stage->stats.launches += launches;
  GST_OBJECT_UNLOCK (stage->element);
}

void
cudapipe_stats_count_compiles (CudapipeStage *stage, guint compiles)
{
  GST_OBJECT_LOCK (stage->element);
  stage->stats.compiles += compiles;
  GST_OBJECT_UNLOCK (stage->element);
}

void
cudapipe_stats_note_slow_path (CudapipeStage *stage, CudapipeSlowPath path)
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
    [CUDAPIPE_SLOW_REPACKED] =
        "Frames arrive in a layout that encoders cannot take, so each one is "
        "copied on the GPU. To pass as it is, a frame must start its allocation and have its "
        "planes one after another, with a pitch that is a multiple of 4.",
    [CUDAPIPE_SLOW_NO_COMPILER] =
        "No NVRTC was found that serves this GPU, and these formats have no prebuilt kernel, so "
        "conversion uses the slower generic ones. \"cudapipe info\" says more.",
    [CUDAPIPE_SLOW_GL_THROUGH_HOST] =
        "OpenGL frames cross through host memory. To stay on the GPU, they need NVIDIA's "
        "desktop OpenGL 3 or later, on the same GPU as CUDA.",
  };

  if (path == CUDAPIPE_SLOW_NONE)
    return;
  stage->frame_was_slow = TRUE;
  GST_LOG_OBJECT (stage->element, "%s", explanations[path]);
  if ((stage->slow_paths_told & 1U << path) ||
      (path == CUDAPIPE_SLOW_STAGED && stage->stats.slow_frames < STAGED_FRAMES_TO_OVERLOOK))
    return;
  stage->slow_paths_told |= 1U << path;
  GST_ELEMENT_INFO (
      stage->element, CORE, FAILED, ("%s", explanations[path]), ("%s", explanations[path]));
}

void
cudapipe_stats_measure_pools (const CudapipeStage *stage, CudapipeStats *stats)
{
  stats->pool_frames = 0;
  stats->pool_bytes = 0;
  for (int i = 0; i < CUDAPIPE_N_POOLS; i++) {
    CudapipeRecycler *recycler = stage->pools[i].recycler;
    guint count = recycler ? cudapipe_recycler_measure (recycler, &stats->pool_bytes) : 0;
    stats->pool_frames = MAX (stats->pool_frames, count);
  }
  guint offered =
      stage->offered_pool ? cudapipe_pool_measure (stage->offered_pool, &stats->pool_bytes) : 0;
  stats->pool_frames = MAX (stats->pool_frames, offered);
}

GstStructure *
cudapipe_stats_to_structure (const CudapipeStage *stage)
{
  CudapipeStats stats = stage->stats;

  if (stats.pool_frames == 0)
    cudapipe_stats_measure_pools (stage, &stats);
  GstClockTime gpu_time = stats.timed_frames
      ? gst_util_uint64_scale (stats.timed_time, stats.gpu_frames, stats.timed_frames)
      : 0;

  return gst_structure_new ("cudapipe-stats", "frames", G_TYPE_UINT64, stats.frames, "slow-frames",
      G_TYPE_UINT64, stats.slow_frames, "bytes", G_TYPE_UINT64, stats.bytes, "launches",
      G_TYPE_UINT64, stats.launches, "compiles", G_TYPE_UINT64, stats.compiles, "gpu-time",
      G_TYPE_UINT64, gpu_time, "pool-frames", G_TYPE_UINT, stats.pool_frames, "pool-bytes",
      G_TYPE_UINT64, stats.pool_bytes, NULL);
}
