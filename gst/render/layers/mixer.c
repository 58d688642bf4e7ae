/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/layers/mixer.h"

#include "render/layers/blender.h"
#include "render/runner.h"

/* The kernels of one setup. Those that it does not need are zeroed. */
typedef struct {
  CudapipeContext *context;
  CudapipeMixSetup setup;
  gboolean is_fused; /* otherwise a runner takes the mixed picture through the effects */
  CudapipeLayerKernel for_mix, for_inputs, for_widening;
} Kernels;

struct CudapipeMixer {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  Kernels *kernels;
  CudapipeRunner *runner;
  GPtrArray *effects; /* a CudapipeEffectState for each fused link */
  GPtrArray *painters;

  /* A frame takes the blenders in turn, one for each picture that it draws. */
  GPtrArray *blenders;
  guint n_drawn;
  guint n_launches, n_runner_passes;
};

static gboolean
are_alike (const CudapipePicture *one, const CudapipePicture *other)
{
  return memcmp (&one->format, &other->format, sizeof one->format) == 0 &&
      one->colorimetry.transfer == other->colorimetry.transfer &&
      one->colorimetry.primaries == other->colorimetry.primaries;
}

gboolean
cudapipe_pictures_include (const GArray *pictures, const CudapipePicture *picture)
{
  for (guint i = 0; pictures && i < pictures->len; i++) {
    if (are_alike (&g_array_index (pictures, CudapipePicture, i), picture))
      return TRUE;
  }
  return FALSE;
}

/* Chroma can be weighted by alpha only once each pixel has its own. */
static gboolean
needs_widening (const CudapipePicture *picture)
{
  return picture->format.sub_x && picture->format.components[3].depth;
}

static CudapipePicture
widen (const CudapipePicture *picture)
{
  CudapipePicture wide = *picture;

  wide.format = cudapipe_format_of_video (GST_VIDEO_FORMAT_RGBA64_LE);
  wide.format.model = CUDAPIPE_MODEL_YUV;
  wide.cosited_x = wide.cosited_y = FALSE;
  return wide;
}

/* What the layers are drawn into. A frame kernel that names no formats expects the stream's. */
static CudapipePicture
mixed_picture (const Kernels *kernels)
{
  const CudapipeChain *chain = kernels->setup.chain;
  gboolean is_native = kernels->is_fused;

  for (guint i = 0; i < chain->n_links; i++)
    is_native |=
        chain->links[i].kernel->entry == CUDAPIPE_ENTRY_FRAME && !chain->links[i].kernel->formats;
  return is_native ? kernels->setup.out : cudapipe_picture_as_float (&kernels->setup.out);
}

/* The request that takes the mixed picture through the effects to the output. */
static CudapipeRequest
request_for_effects (const Kernels *kernels, gboolean interlaced)
{
  const CudapipePicture *out = &kernels->setup.out;
  GstVideoRectangle whole = { 0, 0, out->width, out->height };

  return (CudapipeRequest){ mixed_picture (kernels), *out, { whole, whole },
    { CUDAPIPE_METHOD_BILINEAR, .antialias = TRUE, .std = { 1, 1, 1 } }, interlaced };
}

static void
free_kernels (Kernels *kernels)
{
  cudapipe_layer_kernel_clear (&kernels->for_mix);
  cudapipe_layer_kernel_clear (&kernels->for_inputs);
  cudapipe_layer_kernel_clear (&kernels->for_widening);
  cudapipe_chain_unref (kernels->setup.chain);
  g_array_unref (kernels->setup.pictures);
  g_object_unref (kernels->context);
  g_free (kernels);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Kernels, free_kernels)

static Kernels *
load_kernels (
    CudapipeContext *context, const CudapipeMixSetup *setup, guint *n_compiles, GError **error)
{
  g_autoptr (Kernels) kernels = g_new0 (Kernels, 1);
  g_autoptr (GArray) drawn = g_array_copy (setup->pictures);
  g_autoptr (GArray) narrow = g_array_new (FALSE, FALSE, sizeof (CudapipePicture));

  *kernels =
      (Kernels){ g_object_ref (context), *setup, cudapipe_layer_kernel_can_fuse (setup->chain) };
  cudapipe_chain_ref (setup->chain);
  g_array_ref (setup->pictures);
  for (guint i = 0; i < setup->pictures->len; i++) {
    const CudapipePicture *picture = &g_array_index (setup->pictures, CudapipePicture, i);
    CudapipePicture wide = widen (picture);

    if (needs_widening (picture)) {
      g_array_append_vals (narrow, picture, 1);
      g_array_append_val (drawn, wide);
    }
  }

  CudapipePicture mixed = mixed_picture (kernels), input = cudapipe_picture_as_float (&setup->out);
  if (!cudapipe_layer_kernel_load (&kernels->for_mix, context, &mixed, drawn,
          kernels->is_fused ? setup->chain : NULL, n_compiles, error))
    return NULL;
  if (cudapipe_chain_has_field (setup->chain, CUDAPIPE_FIELD_INPUT) &&
      !cudapipe_layer_kernel_load (
          &kernels->for_inputs, context, &input, drawn, NULL, n_compiles, error))
    return NULL;
  if (narrow->len) {
    CudapipePicture wide = widen (&g_array_index (narrow, CudapipePicture, 0));

    if (!cudapipe_layer_kernel_load (
            &kernels->for_widening, context, &wide, narrow, NULL, n_compiles, error))
      return NULL;
  }
  return g_steal_pointer (&kernels);
}

gboolean
cudapipe_mixer_preload (
    CudapipeContext *context, const CudapipeMixSetup *setup, guint *n_compiles, GError **error)
{
  /* The kernels' modules stay loaded in the context after the kernels are freed. */
  g_autoptr (Kernels) kernels = load_kernels (context, setup, n_compiles, error);

  if (!kernels || kernels->is_fused)
    return kernels != NULL;
  CudapipeRequest request = request_for_effects (kernels, setup->interlaced);
  return cudapipe_plan_check (&request, setup->chain, error) &&
      cudapipe_dispatch_preload (context, &request, setup->chain, n_compiles, error);
}

CudapipeMixer *
cudapipe_mixer_new (const CudapipeStream *stream)
{
  CudapipeMixer *mixer = g_new0 (CudapipeMixer, 1);

  mixer->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&mixer->workspace, &mixer->stream);
  mixer->effects = g_ptr_array_new ();
  mixer->blenders = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_blender_free);
  mixer->painters = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_painter_free);
  return mixer;
}

/* Takes the kernels, which may be NULL. */
static void
set_kernels (CudapipeMixer *mixer, Kernels *kernels)
{
  cudapipe_effect_states_follow (mixer->effects,
      kernels && kernels->is_fused ? kernels->setup.chain : NULL, &mixer->workspace);
  if (!kernels || kernels->is_fused)
    g_clear_pointer (&mixer->runner, cudapipe_runner_free);
  else if (!mixer->runner)
    mixer->runner = cudapipe_runner_new (&mixer->stream);
  if (mixer->kernels)
    cudapipe_workspace_release_later (
        &mixer->workspace, (GDestroyNotify) free_kernels, mixer->kernels);
  mixer->kernels = kernels;
}

void
cudapipe_mixer_free (CudapipeMixer *mixer)
{
  set_kernels (mixer, NULL);
  g_ptr_array_unref (mixer->effects);
  g_ptr_array_unref (mixer->blenders);
  g_ptr_array_unref (mixer->painters);
  cudapipe_workspace_clear (&mixer->workspace);
  g_object_unref (mixer->stream.context);
  g_free (mixer);
}

gboolean
cudapipe_mixer_can_draw (const CudapipeMixer *mixer, const CudapipePicture *picture)
{
  return mixer->kernels && cudapipe_pictures_include (mixer->kernels->setup.pictures, picture);
}

static gboolean
suits (const Kernels *kernels, const CudapipeMixSetup *setup)
{
  return kernels && kernels->setup.chain == setup->chain &&
      memcmp (&kernels->setup.out, &setup->out, sizeof setup->out) == 0;
}

gboolean
cudapipe_mixer_prepare (CudapipeMixer *mixer, const CudapipeMixSetup *setup,
    gboolean has_new_pictures, guint *n_compiles, GError **error)
{
  if (has_new_pictures || !suits (mixer->kernels, setup)) {
    Kernels *kernels = load_kernels (mixer->stream.context, setup, n_compiles, error);

    if (!kernels)
      return FALSE;
    set_kernels (mixer, kernels);
  }
  mixer->kernels->setup.interlaced = setup->interlaced;
  if (!mixer->runner)
    return TRUE;

  CudapipeRequest request = request_for_effects (mixer->kernels, setup->interlaced);
  CudapipeDispatch *dispatch =
      cudapipe_runner_prepare (mixer->runner, &request, setup->chain, error);
  if (!dispatch)
    return FALSE;
  *n_compiles += dispatch->n_compiles;
  dispatch->n_compiles = 0;
  mixer->n_runner_passes = dispatch->plan.passes->len;
  return TRUE;
}

CudapipePainter *
cudapipe_mixer_begin_graphics (CudapipeMixer *mixer, guint number)
{
  while (mixer->painters->len <= number)
    g_ptr_array_add (mixer->painters, cudapipe_painter_new (&mixer->stream));
  cudapipe_painter_begin_frame (mixer->painters->pdata[number]);
  return mixer->painters->pdata[number];
}

static gboolean
draw_graphics (CudapipeMixer *mixer, CudapipePainter *painter, const CudapipePicture *picture,
    const CudapipePlanes *planes, GError **error)
{
  CudapipeCanvas canvas = { picture, planes, mixer->kernels->setup.interlaced };

  mixer->n_launches += !cudapipe_painter_is_empty (painter);
  return cudapipe_painter_queue (painter, &canvas, error);
}

static CudapipeBlender *
next_blender (CudapipeMixer *mixer)
{
  if (mixer->n_drawn == mixer->blenders->len)
    g_ptr_array_add (mixer->blenders, cudapipe_blender_new (&mixer->workspace));
  return mixer->blenders->pdata[mixer->n_drawn++];
}

static gboolean
draw (CudapipeMixer *mixer, CudapipeBlender *blender, const CudapipeBlending *blending,
    GError **error)
{
  mixer->n_launches++;
  return cudapipe_blender_queue (blender, blending, error);
}

/* Replaces the layer's frame with one in 4:4:4, if it is scaled. A layer that is not scaled only
 * has the memory reserved, so that scaling it later allocates nothing. */
static gboolean
widen_layer (CudapipeMixer *mixer, CudapipeLayer *layer, GError **error)
{
  CudapipeBlender *blender = next_blender (mixer);
  GstVideoRectangle whole = { 0, 0, layer->picture.width, layer->picture.height };
  CudapipeLayerCanvas canvas = { widen (&layer->picture), layer->interlaced };
  CudapipeLayer copy = { layer->picture, layer->planes, { whole, whole }, whole, layer->interlaced,
    .blend = CUDAPIPE_OPERATOR_SOURCE, .alpha = 1 };
  g_autoptr (GArray) alone = g_array_new (FALSE, FALSE, sizeof copy);
  CudapipePlanes planes;
  CudapipeBlending blending = { &mixer->kernels->for_widening, &canvas, alone, &planes };

  g_array_append_val (alone, copy);
  if (!cudapipe_blender_reserve_picture (blender, &canvas.picture, &planes, error) ||
      !cudapipe_blender_reserve_layers (blender, &blending, error))
    return FALSE;
  if (layer->visible.w == 0 || !cudapipe_placement_scales (&layer->placement))
    return TRUE;
  layer->picture = canvas.picture;
  layer->planes = planes;
  return draw (mixer, blender, &blending, error);
}

static gboolean
draw_layers (
    CudapipeMixer *mixer, CudapipeBlender *blender, CudapipeBlending blending, GError **error)
{
  g_autoptr (GArray) layers = g_array_copy ((GArray *) blending.layers);

  if (!cudapipe_blender_reserve_layers (blender, &blending, error))
    return FALSE;
  for (guint i = 0; i < layers->len; i++) {
    CudapipeLayer *layer = &g_array_index (layers, CudapipeLayer, i);

    if (needs_widening (&layer->picture) && !widen_layer (mixer, layer, error))
      return FALSE;
  }
  blending.layers = layers;
  return draw (mixer, blender, &blending, error);
}

/* Puts its CudapipeNamedImage first in `images`, so that it outranks any of the same name. */
static gboolean
draw_input (CudapipeMixer *mixer, const CudapipeMixInput *input, GArray *images, GError **error)
{
  const CudapipeMixSetup *setup = &mixer->kernels->setup;
  CudapipeLayerCanvas canvas = { cudapipe_picture_as_float (&setup->out), setup->interlaced };
  CudapipeBlender *blender = next_blender (mixer);
  CudapipePlanes planes;

  canvas.picture.width = input->width;
  canvas.picture.height = input->height;
  if (!cudapipe_blender_reserve_picture (blender, &canvas.picture, &planes, error))
    return FALSE;
  CudapipeNamedImage image = { input->name,
    { (guint64) planes.data[0], planes.pitch[0], input->width, input->height } };
  g_array_prepend_val (images, image);
  return draw_layers (mixer, blender,
             (CudapipeBlending){ &mixer->kernels->for_inputs, &canvas, input->layers, &planes },
             error) &&
      draw_graphics (mixer, input->painter, &canvas.picture, &planes, error);
}

static gboolean
advance_effects (
    CudapipeMixer *mixer, const CudapipeRequest *request, const CudapipeRun *run, GError **error)
{
  CudapipeEffectFrame frame = { .chain = mixer->kernels->setup.chain,
    .stream_time = run->stream_time,
    .request = request,
    .regions = run->regions,
    .inputs = run->inputs };

  return cudapipe_effect_states_advance (mixer->effects, &frame, &mixer->workspace, error);
}

gboolean
cudapipe_mixer_queue_frame (
    CudapipeMixer *mixer, const CudapipeMixFrame *frame, guint *n_launches, GError **error)
{
  const Kernels *kernels = mixer->kernels;
  CudapipeRequest request = request_for_effects (kernels, kernels->setup.interlaced);
  CudapipeLayerCanvas canvas = { request.in, request.interlaced };
  g_autoptr (GArray) images = g_array_new (FALSE, FALSE, sizeof (CudapipeNamedImage));
  CudapipePlanes mixed = *frame->out;
  CudapipeRun run = { .in = &mixed,
    .out = frame->out,
    .stream_time = frame->stream_time,
    .index = frame->index,
    .regions = frame->regions,
    .inputs = images };

  mixer->n_drawn = mixer->n_launches = 0;
  CudapipeBlender *blender = next_blender (mixer);
  for (guint i = 0; i < frame->inputs->len; i++) {
    if (!draw_input (mixer, &g_array_index (frame->inputs, CudapipeMixInput, i), images, error))
      return FALSE;
  }

  memcpy (canvas.background, frame->background, sizeof canvas.background);
  if ((mixer->runner &&
          !cudapipe_blender_reserve_picture (blender, &canvas.picture, &mixed, error)) ||
      !advance_effects (mixer, &request, &run, error) ||
      !draw_layers (mixer, blender,
          (CudapipeBlending){ &kernels->for_mix, &canvas, frame->layers, &mixed,
              (CudapipeEffectState **) mixer->effects->pdata, mixer->effects->len,
              cudapipe_describe_moment (&request, &run) },
          error))
    return FALSE;
  if ((mixer->runner && !cudapipe_runner_queue_frame (mixer->runner, &run, error)) ||
      !draw_graphics (mixer, frame->painter, &kernels->setup.out, frame->out, error))
    return FALSE;
  *n_launches = mixer->n_launches + (mixer->runner ? mixer->n_runner_passes : 0);
  return TRUE;
}

GstMemory *
cudapipe_mixer_end_frame (CudapipeMixer *mixer, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&mixer->workspace, end);
  for (guint i = 0; i < mixer->painters->len; i++)
    cudapipe_painter_end_frame (mixer->painters->pdata[i], end);
  return mixer->runner ? cudapipe_runner_end_frame (mixer->runner, end) : NULL;
}

void
cudapipe_mixer_forget_history (CudapipeMixer *mixer)
{
  if (mixer->runner)
    cudapipe_runner_forget_history (mixer->runner);
}
