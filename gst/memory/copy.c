/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies planes in as few calls as their layout allows, on a stream or on the host's threads. */
#include "memory/copy.h"

/* The most threads that share a copy on the host. One thread copies at a fraction of the link's
 * rate, and more than this many gain nothing. */
#define MAX_COPY_THREADS 8
#define BYTES_PER_THREAD (1 << 20)

/* Rows of one or more planes that a single call can copy. */
typedef struct {
  guint8 *to, *from;
  gsize to_pitch, from_pitch;
  gsize row_bytes, rows;
} Slab;

CudapipePlanes
cudapipe_planes_at (
    gpointer base, const GstVideoInfo *placed, guint n_planes, CudapipeContext *context)
{
  CudapipePlanes planes = { .context = context, .one_allocation = TRUE };

  for (guint plane = 0; plane < n_planes; plane++) {
    planes.data[plane] = (guint8 *) base + placed->offset[plane];
    planes.pitch[plane] = placed->stride[plane];
  }
  return planes;
}

void
cudapipe_zero_padding (guint8 *frame, const CudapipeLayout *layout)
{
  gsize end = 0; /* of the previous row */

  for (guint plane = 0; plane < layout->n_planes; plane++) {
    for (int row = 0; row < layout->rows[plane]; row++) {
      gsize start = layout->info.offset[plane] + (gsize) row * layout->info.stride[plane];

      if (start > end)
        memset (frame + end, 0, start - end);
      end = start + layout->row_bytes[plane];
    }
  }
  if (layout->info.size > end)
    memset (frame + end, 0, layout->info.size - end);
}

static gboolean
continues (const Slab *first, const Slab *next)
{
  return next->row_bytes == first->row_bytes && next->to_pitch == first->to_pitch &&
      next->from_pitch == first->from_pitch &&
      next->to == first->to + first->rows * first->to_pitch &&
      next->from == first->from + first->rows * first->from_pitch;
}

static guint
find_slabs (
    const CudapipePlanes *to, const CudapipePlanes *from, const CudapipeLayout *layout, Slab *slabs)
{
  guint n_slabs = 0;

  for (guint plane = 0; plane < layout->n_planes; plane++) {
    Slab slab = { to->data[plane], from->data[plane], to->pitch[plane], from->pitch[plane],
      layout->row_bytes[plane], layout->rows[plane] };
    if (n_slabs && to->one_allocation && from->one_allocation &&
        continues (&slabs[n_slabs - 1], &slab))
      slabs[n_slabs - 1].rows += slab.rows;
    else
      slabs[n_slabs++] = slab;
  }
  return n_slabs;
}

static gboolean
is_linear (const Slab *slab)
{
  return slab->rows == 1 ||
      (slab->to_pitch == slab->row_bytes && slab->from_pitch == slab->row_bytes);
}

static gboolean
queue_peer_copy (const Slab *slab, CUcontext to, CUcontext from, CUstream stream, GError **error)
{
  if (is_linear (slab))
    return CUDAPIPE_CALL (error, cuMemcpyPeerAsync, (CUdeviceptr) slab->to, to,
        (CUdeviceptr) slab->from, from, slab->row_bytes * slab->rows, stream);

  CUDA_MEMCPY3D_PEER copy = {
    .srcMemoryType = CU_MEMORYTYPE_DEVICE,
    .srcDevice = (CUdeviceptr) slab->from,
    .srcContext = from,
    .srcPitch = slab->from_pitch,
    .srcHeight = slab->rows,
    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
    .dstDevice = (CUdeviceptr) slab->to,
    .dstContext = to,
    .dstPitch = slab->to_pitch,
    .dstHeight = slab->rows,
    .WidthInBytes = slab->row_bytes,
    .Height = slab->rows,
    .Depth = 1,
  };
  return CUDAPIPE_CALL (error, cuMemcpy3DPeerAsync, &copy, stream);
}

static gboolean
queue_copy (
    const Slab *slab, gboolean to_device, gboolean from_device, CUstream stream, GError **error)
{
  CUdeviceptr to = (CUdeviceptr) slab->to, from = (CUdeviceptr) slab->from;
  gsize size = slab->row_bytes * slab->rows;

  if (is_linear (slab) && !from_device)
    return CUDAPIPE_CALL (error, cuMemcpyHtoDAsync, to, slab->from, size, stream);
  if (is_linear (slab) && !to_device)
    return CUDAPIPE_CALL (error, cuMemcpyDtoHAsync, slab->to, from, size, stream);
  if (is_linear (slab))
    return CUDAPIPE_CALL (error, cuMemcpyDtoDAsync, to, from, size, stream);

  CUDA_MEMCPY2D copy = {
    .srcMemoryType = from_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
    .srcDevice = from,
    .srcHost = slab->from,
    .srcPitch = slab->from_pitch,
    .dstMemoryType = to_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
    .dstDevice = to,
    .dstHost = slab->to,
    .dstPitch = slab->to_pitch,
    .WidthInBytes = slab->row_bytes,
    .Height = slab->rows,
  };
  return CUDAPIPE_CALL (error, cuMemcpy2DAsync, &copy, stream);
}

gboolean
cudapipe_copy_async (const CudapipePlanes *to, const CudapipePlanes *from,
    const CudapipeLayout *layout, const CudapipeStream *stream, GError **error)
{
  gboolean peers = to->context && from->context && to->context->handle != from->context->handle;
  Slab slabs[GST_VIDEO_MAX_PLANES];
  guint n_slabs = find_slabs (to, from, layout, slabs);
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < n_slabs; i++) {
    ok = peers
        ? queue_peer_copy (
              &slabs[i], to->context->handle, from->context->handle, stream->handle, error)
        : queue_copy (&slabs[i], to->context != NULL, from->context != NULL, stream->handle, error);
  }
  return ok;
}

/* A host copy is cut into shares, which the caller and any helpers that arrive in time take. */
typedef struct {
  Slab slabs[GST_VIDEO_MAX_PLANES];
  guint n_slabs;
  int n_shares, next_share;

  GMutex lock;
  GCond finished;
  int n_finished;
} HostCopy;

static void
copy_share (const Slab *slab, gsize share, gsize n_shares)
{
  if (is_linear (slab)) {
    gsize size = slab->row_bytes * slab->rows;
    gsize start = size * share / n_shares, end = size * (share + 1) / n_shares;
    memcpy (slab->to + start, slab->from + start, end - start);
    return;
  }
  for (gsize row = slab->rows * share / n_shares; row < slab->rows * (share + 1) / n_shares; row++)
    memcpy (slab->to + row * slab->to_pitch, slab->from + row * slab->from_pitch, slab->row_bytes);
}

static void
copy_shares (HostCopy *copy)
{
  for (int share; (share = g_atomic_int_add (&copy->next_share, 1)) < copy->n_shares;) {
    for (guint i = 0; i < copy->n_slabs; i++)
      copy_share (&copy->slabs[i], share, copy->n_shares);

    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&copy->lock);
    if (++copy->n_finished == copy->n_shares)
      g_cond_signal (&copy->finished);
  }
}

static void
host_copy_clear (gpointer data)
{
  HostCopy *copy = data;

  g_mutex_clear (&copy->lock);
  g_cond_clear (&copy->finished);
}

static void
help (gpointer copy)
{
  copy_shares (copy);
  g_atomic_rc_box_release_full (copy, host_copy_clear);
}

static CudapipeWorkQueue *
helpers (void)
{
  static CudapipeWorkQueue *queue;

  if (g_once_init_enter (&queue))
    g_once_init_leave (&queue, cudapipe_work_queue_new ("cudapipe-copy", MAX_COPY_THREADS - 1));
  return queue;
}

void
cudapipe_copy_on_host (
    const CudapipePlanes *to, const CudapipePlanes *from, const CudapipeLayout *layout)
{
  HostCopy *copy = g_atomic_rc_box_new0 (HostCopy);
  gsize n_shares = MAX (cudapipe_layout_payload (layout) / BYTES_PER_THREAD, 1);
  gsize n_threads = n_shares > 1 ? MIN (g_get_num_processors (), MAX_COPY_THREADS) : 1;

  g_mutex_init (&copy->lock);
  g_cond_init (&copy->finished);
  copy->n_slabs = find_slabs (to, from, layout, copy->slabs);
  copy->n_shares = n_shares;
  for (gsize i = 1; i < MIN (n_threads, n_shares); i++)
    cudapipe_work_queue_add (helpers (), NULL, help, g_atomic_rc_box_acquire (copy));
  copy_shares (copy);

  g_mutex_lock (&copy->lock);
  while (copy->n_finished < copy->n_shares)
    g_cond_wait (&copy->finished, &copy->lock);
  g_mutex_unlock (&copy->lock);
  g_atomic_rc_box_release_full (copy, host_copy_clear);
}
