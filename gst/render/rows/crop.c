/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/crop.h"

typedef struct {
  const char *name;
  int block_width, block_height; /* the pixels of one thread */
  int threads_x, threads_y;
  int span_x, span_y; /* the pixels of all those threads */
} Shape;

/* In a crop, neighbouring threads read neighbouring samples, and still store whole words. */
static const Shape shapes[] = {
  [CUDAPIPE_CROP_BOXES] = { "crop", 2, 4, 16, 8, 32, 32 },
  [CUDAPIPE_CROP_MATRICES] = { "crop", 2, 1, 16, 8, 32, 8 },
  [CUDAPIPE_CROP_THUMBNAILS] = { "thumbnail", 1, 1, 32, 16, 1, 1 },
};

static float
site_of (int sub, gboolean cosited)
{
  return cosited ? 0 : ((1 << sub) - 1) / 2.0F;
}

/* Only the colour side of the pass is used. */
static CudapipeCropFrameArg
describe_frame (const CudapipeRequest *request, const Shape *shape)
{
  const CudapipePicture *in = &request->in;
  CudapipePass pass;
  CudapipeRecipe *recipe = &pass.argument.recipe;

  cudapipe_row_work_out (&pass, request, CUDAPIPE_PLAN_GENERAL);
  recipe->is_general = FALSE;
  recipe->geometry = (CudapipeGeometry){ 0 };
  recipe->block_width = shape->block_width;
  recipe->block_height = shape->block_height;
  recipe->threads_x = shape->threads_x;
  recipe->threads_y = shape->threads_y;
  return (CudapipeCropFrameArg){ pass.argument, 0, site_of (in->format.sub_x, in->cosited_x),
    site_of (in->format.sub_y, in->cosited_y) };
}

char *
cudapipe_crop_source (const CudapipeRequest *request, CudapipeCropKind kind)
{
  CudapipeCropFrameArg frame = describe_frame (request, &shapes[kind]);

  return cudapipe_row_source (shapes[kind].name, &frame.pass.recipe, NULL);
}

/* Each launch goes over all the boxes, and leaves alone those in frames of other formats. */
static gboolean
launch (const CudapipeCrop *crop, guint first_frame, CudapipeRowKernels *kernels, CUstream stream,
    CUdeviceptr frames, GError **error)
{
  const CudapipeRequest *request = &crop->frames[first_frame].request;
  const Shape *shape = &shapes[crop->kind];
  g_autofree char *source = cudapipe_crop_source (request, crop->kind);
  CUfunction function = cudapipe_row_kernels_load (kernels, source, error);
  CudapipeCropArg argument = { crop->boxes, crop->n_frames, first_frame, request->options.antialias,
    crop->add_borders, crop->row_size };

  return function &&
      CUDAPIPE_CALL (error, cuLaunchKernel, function, (request->out.width - 1) / shape->span_x + 1,
          (request->out.height - 1) / shape->span_y + 1, crop->boxes.n_rows, shape->threads_x,
          shape->threads_y, 1, 0, stream, (gpointer[]){ &frames, &argument }, NULL);
}

gboolean
cudapipe_crop_queue (const CudapipeCrop *crop, CudapipeRowKernels *kernels,
    CudapipeWorkspace *workspace, CudapipeArea *area, GError **error)
{
  g_autofree CudapipeCropFrameArg *frames = g_new (CudapipeCropFrameArg, crop->n_frames);

  /* A launch has the number of the first frame with its recipe. */
  for (guint i = 0; i < crop->n_frames; i++) {
    CudapipeCropFrameArg *frame = &frames[i];

    *frame = describe_frame (&crop->frames[i].request, &shapes[crop->kind]);
    frame->pixel_aspect = crop->frames[i].pixel_aspect;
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
