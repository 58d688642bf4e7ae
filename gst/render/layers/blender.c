/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/layers/blender.h"

#include "render/launch.h"
#include "render/images.h"
#include "render/layers/layer-pass.h"

struct CudapipeBlender {
  CudapipeWorkspace *workspace;
  CudapipeArea tables, layers, picture;
  GArray *weighed;   /* for each layer, the CudapipeWeightsArg that its tables were filled from */
  GArray *arguments; /* of CudapipeLayerArg */
};

CudapipeBlender *
cudapipe_blender_new (CudapipeWorkspace *workspace)
{
  CudapipeBlender *blender = g_new0 (CudapipeBlender, 1);

  blender->workspace = workspace;
  blender->weighed = g_array_new (FALSE, TRUE, sizeof (CudapipeWeightsArg));
  blender->arguments = g_array_new (FALSE, TRUE, sizeof (CudapipeLayerArg));
  return blender;
}

void
cudapipe_blender_free (CudapipeBlender *blender)
{
  cudapipe_workspace_release (blender->workspace, &blender->tables);
  cudapipe_workspace_release (blender->workspace, &blender->layers);
  cudapipe_workspace_release (blender->workspace, &blender->picture);
  g_array_unref (blender->weighed);
  g_array_unref (blender->arguments);
  g_free (blender);
}

gboolean
cudapipe_blender_reserve_picture (CudapipeBlender *blender, const CudapipePicture *picture,
    CudapipePlanes *planes, GError **error)
{
  guint64 offsets[4] = { 0 };
  gint32 pitches[4] = { 0 };
  gsize size = cudapipe_picture_lay_out (picture, 0, offsets, pitches);

  if (!cudapipe_workspace_reserve (blender->workspace, &blender->picture, size, error))
    return FALSE;
  *planes = (CudapipePlanes){ .context = blender->workspace->stream->context };
  for (guint i = 0; i < cudapipe_format_n_planes (&picture->format); i++) {
    planes->data[i] = (guint8 *) (blender->picture.pointer + offsets[i]);
    planes->pitch[i] = pitches[i];
  }
  return TRUE;
}

static gsize
room_for_tables (const CudapipeBlending *blending, guint number)
{
  return cudapipe_layer_tables_size (
      &g_array_index (blending->layers, CudapipeLayer, number).picture, &blending->canvas->picture);
}

gboolean
cudapipe_blender_reserve_layers (
    CudapipeBlender *blender, const CudapipeBlending *blending, GError **error)
{
  gsize size = 0;

  for (guint i = 0; i < blending->layers->len; i++)
    size += room_for_tables (blending, i);
  if (blender->tables.allocation && size > blender->tables.allocation->size)
    g_array_set_size (blender->weighed, 0);
  g_array_set_size (blender->weighed, blending->layers->len);
  return cudapipe_workspace_reserve (blender->workspace, &blender->tables, size, error) &&
      cudapipe_workspace_reserve (blender->workspace, &blender->layers,
          blending->layers->len * sizeof (CudapipeLayerArg), error);
}

static gboolean
fill_tables (CudapipeBlender *blender, const CudapipeLayerKernel *kernel, CudapipeLayerPass *pass,
    CudapipeWeightsArg *weighed, GError **error)
{
  if (memcmp ((const char *) weighed, (const char *) &pass->weights, sizeof *weighed) == 0)
    return TRUE;
  if (!cudapipe_launch_weights_kernel (kernel->weights_function, &pass->weights, pass->n_entries,
          blender->workspace->stream->handle, error))
    return FALSE;
  memcpy (weighed, &pass->weights, sizeof *weighed);
  return TRUE;
}

/* Layers that are not seen are uploaded too, so that showing them needs no more memory. */
static gboolean
upload_layers (CudapipeBlender *blender, const CudapipeBlending *blending, CudapipePass *stored,
    GError **error)
{
  guint64 tables = blender->tables.pointer;

  g_array_set_size (blender->arguments, 0);
  g_array_set_size (blender->arguments, blending->layers->len);
  for (guint i = 0; i < blending->layers->len; tables += room_for_tables (blending, i), i++) {
    const CudapipeLayer *layer = &g_array_index (blending->layers, CudapipeLayer, i);
    CudapipeWeightsArg *weighed = &g_array_index (blender->weighed, CudapipeWeightsArg, i);
    CudapipeLayerPass pass;

    if (layer->visible.w == 0) {
      *weighed = (CudapipeWeightsArg){ 0 };
      continue;
    }
    cudapipe_layer_work_out (&pass, layer, blending->canvas, stored, tables);
    g_assert (pass.tables_size <= room_for_tables (blending, i));
    if (!fill_tables (blender, blending->kernel, &pass, weighed, error))
      return FALSE;
    pass.argument.format =
        cudapipe_layer_kernel_find_format (blending->kernel, &pass.argument.pass.recipe.in);
    g_array_index (blender->arguments, CudapipeLayerArg, i) = pass.argument;
    stored->shared_bytes = MAX (stored->shared_bytes, pass.shared_bytes);
  }
  return cudapipe_workspace_upload (blender->workspace, &blender->layers, blender->arguments->data,
      blender->arguments->len * sizeof (CudapipeLayerArg), error);
}

gboolean
cudapipe_blender_queue (CudapipeBlender *blender, const CudapipeBlending *blending, GError **error)
{
  CudapipePass stored = cudapipe_canvas_work_out (blending->canvas, blending->n_effects);

  if (!upload_layers (blender, blending, &stored, error))
    return FALSE;

  CudapipeLayersArg canvas = { stored.argument, (const CudapipeLayerArg *) blender->layers.pointer,
    blending->layers->len };
  gpointer arguments[1 + CUDAPIPE_MAX_CHAIN_LENGTH] = { &canvas };

  memcpy (canvas.background, blending->canvas->background, sizeof canvas.background);
  canvas.pass.moment = blending->moment;
  canvas.pass.out_aligned = cudapipe_planes_are_aligned (blending->out, CUDAPIPE_KERNEL_ALIGNMENT);
  for (int plane = 0; plane < 4; plane++) {
    canvas.pass.out[plane] = (char *) blending->out->data[plane];
    canvas.pass.out_pitch[plane] = blending->out->pitch[plane];
  }
  for (guint i = 0; i < blending->n_effects; i++)
    arguments[1 + i] = blending->effects[i]->params[0];

  if (blending->kernel->suspect)
    cudapipe_driver_suspect (blending->kernel->suspect);
  return CUDAPIPE_CALL (error, cuLaunchKernel, blending->kernel->function, stored.grid[0],
      stored.grid[1], 1, stored.block[0], stored.block[1], 1, stored.shared_bytes,
      blender->workspace->stream->handle, arguments, NULL);
}
