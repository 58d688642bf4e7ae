/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/crop.h"

/* Neighbouring threads read neighbouring samples, and still store whole words. */
#define BLOCK_WIDTH 2
#define THREADS_X 16
#define THREADS_Y 8

/* The kernel tells boxes from matrices by this. */
static int
block_height (int n_columns)
{
  return n_columns == CUDAPIPE_MATRIX_COLUMNS ? 1 : 4;
}

static float
site_of (int sub, gboolean cosited)
{
  return cosited ? 0 : ((1 << sub) - 1) / 2.0F;
}

/* Only the colour side of the pass is used. */
static CudapipeCropFrameArg
describe_frame (const CudapipeRequest *request)
{
  const CudapipePicture *in = &request->in;
  CudapipePass pass;
  CudapipeRecipe *recipe = &pass.argument.recipe;

  cudapipe_row_work_out (&pass, request, CUDAPIPE_PLAN_GENERAL);
  recipe->is_general = FALSE;
  recipe->geometry = (CudapipeGeometry){ 0 };
  recipe->block_width = BLOCK_WIDTH;
  recipe->threads_x = THREADS_X;
  recipe->threads_y = THREADS_Y;
  return (CudapipeCropFrameArg){ pass.argument, 0, site_of (in->format.sub_x, in->cosited_x),
    site_of (in->format.sub_y, in->cosited_y) };
}

char *
cudapipe_crop_source (const CudapipeRequest *request, int n_columns)
{
  CudapipeCropFrameArg frame = describe_frame (request);

  frame.pass.recipe.block_height = block_height (n_columns);
  return cudapipe_row_source ("crop", &frame.pass.recipe, NULL);
}

/* Each launch goes over all the boxes, and leaves alone those in frames of other formats. */
static gboolean
launch (const CudapipeCrop *crop, guint first_frame, CudapipeRowKernels *kernels, CUstream stream,
    CUdeviceptr frames, GError **error)
{
  const CudapipeRequest *request = &crop->frames[first_frame].request;
  g_autofree char *source = cudapipe_crop_source (request, crop->boxes.n_columns);
  CUfunction function = cudapipe_row_kernels_load (kernels, source, error);
  CudapipeCropArg argument = { crop->boxes, crop->n_frames, first_frame, request->options.antialias,
    crop->add_borders, crop->row_size };

  return function &&
      CUDAPIPE_CALL (error, cuLaunchKernel, function,
          (request->out.width - 1) / (THREADS_X * BLOCK_WIDTH) + 1,
          (request->out.height - 1) / (THREADS_Y * block_height (crop->boxes.n_columns)) + 1,
          crop->boxes.n_rows, THREADS_X, THREADS_Y, 1, 0, stream,
          (gpointer[]){ &frames, &argument }, NULL);
}

gboolean
cudapipe_crop_queue (const CudapipeCrop *crop, CudapipeRowKernels *kernels,
    CudapipeWorkspace *workspace, CudapipeArea *area, GError **error)
{
  g_autofree CudapipeCropFrameArg *frames = g_new (CudapipeCropFrameArg, crop->n_frames);

  /* A launch has the number of the first frame with its recipe. */
  for (guint i = 0; i < crop->n_frames; i++) {
    CudapipeCropFrameArg *frame = &frames[i];

    *frame = describe_frame (&crop->frames[i].request);
    cudapipe_row_set_planes (&frame->pass, &crop->frames[i], crop->out);
    while (memcmp (&frames[frame->launch].pass.recipe, &frame->pass.recipe,
               sizeof frame->pass.recipe) != 0)
      frame->launch++;
  }
  if (!cudapipe_workspace_upload (workspace, area, frames, crop->n_frames * sizeof *frames, error))
    return FALSE;
  for (guint i = 0; i < crop->n_frames; i++) {
    if (frames[i].launch == (int) i &&
        !launch (crop, i, kernels, workspace->stream->handle, area->pointer, error))
      return FALSE;
  }
  return TRUE;
}
