/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/prepass.h"

#include "memory/copy.h"
#include "render/lone-kernel.h"

struct CudapipePrepass {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeLoneKernel kernels[CUDAPIPE_N_PREPASSES];
  CudapipeArea frame;
};

static const struct {
  const char *folder, *name;
} sources[] = {
  [CUDAPIPE_PREPASS_DEINTERLACE] = { "deinterlace", "deinterlace" },
  [CUDAPIPE_PREPASS_UNPACK] = { "tensors", "unpack" },
};

CudapipePrepass *
cudapipe_prepass_new (const CudapipeStream *stream)
{
  CudapipePrepass *prepass = g_new0 (CudapipePrepass, 1);

  prepass->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&prepass->workspace, &prepass->stream);
  return prepass;
}

void
cudapipe_prepass_free (CudapipePrepass *prepass)
{
  cudapipe_workspace_release (&prepass->workspace, &prepass->frame);
  for (int kind = 0; kind < CUDAPIPE_N_PREPASSES; kind++)
    cudapipe_lone_kernel_release (&prepass->kernels[kind], &prepass->workspace);
  cudapipe_workspace_clear (&prepass->workspace);
  g_object_unref (prepass->stream.context);
  g_free (prepass);
}

gboolean
cudapipe_prepass_load (
    CudapipePrepass *prepass, CudapipePrepassKind kind, guint *n_loaded, GError **error)
{
  return cudapipe_lone_kernel_load (&prepass->kernels[kind], prepass->stream.context,
      sources[kind].folder, sources[kind].name, n_loaded, error);
}

gboolean
cudapipe_prepass_reserve_frame (
    CudapipePrepass *prepass, const CudapipeLayout *layout, CudapipePlanes *planes, GError **error)
{
  GstVideoInfo placed = cudapipe_layout_device_info (layout);

  if (!cudapipe_workspace_reserve (&prepass->workspace, &prepass->frame, placed.size, error))
    return FALSE;
  *planes = cudapipe_planes_at (
      prepass->frame.allocation->data, &placed, layout->n_planes, prepass->stream.context);
  return TRUE;
}

gboolean
cudapipe_prepass_launch (CudapipePrepass *prepass, CudapipePrepassKind kind, const guint grid[3],
    const guint block[2], gpointer argument, GError **error)
{
  return CUDAPIPE_CALL (error, cuLaunchKernel, prepass->kernels[kind].function, grid[0], grid[1],
      grid[2], block[0], block[1], 1, 0, prepass->stream.handle, &argument, NULL);
}

void
cudapipe_prepass_end_frame (CudapipePrepass *prepass, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&prepass->workspace, end);
}
