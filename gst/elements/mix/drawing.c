/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudamix draws on a finished picture: the effect `boxes`, and then its inputs' overlays. */
#include "elements/mix/job.h"

#include "render/graphics/boxes.h"
#include "stage/stats.h"

/* Whether opaque layers above hide this picture. Overlays are drawn above all layers, so those of a
 * hidden picture must be left out. */
static gboolean
is_hidden (const CudapipeMixJob *job, guint number)
{
  const GstVideoRectangle *own = &cudapipe_mix_job_part (job, number)->layer.visible;

  for (guint i = number + 1; i < job->parts->len; i++) {
    const CudapipeMixPart *above = cudapipe_mix_job_part (job, i);
    GstVideoRectangle covered = cudapipe_rectangle_intersect (own, &above->layer.visible);

    if (!above->input && cudapipe_layer_hides (&above->layer) && covered.w == own->w &&
        covered.h == own->h)
      return TRUE;
  }
  return FALSE;
}

static gboolean
load_kernel (CudapipeMix *self, CudapipePainter *painter, GError **error)
{
  guint n_loaded = 0;

  if (!cudapipe_painter_prepare (painter, &n_loaded, error))
    return FALSE;
  if (n_loaded)
    cudapipe_stats_count_compiles (&self->stage, n_loaded);
  return TRUE;
}

static gboolean
add_overlays (
    CudapipeMix *self, const CudapipeMixPart *part, CudapipePainter *painter, GError **error)
{
  /* The kernel is loaded as soon as the caps promise overlays, so that the first subtitle does not
   * wait for it. */
  gboolean expects_any =
      gst_caps_features_contains (gst_caps_get_features (part->pad->format.caps, 0),
          GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);

  return cudapipe_overlays_paint (part->pad->overlays, painter, part->buffer,
             &part->layer.placement, part->layer.alpha, error) &&
      ((!expects_any && cudapipe_painter_is_empty (painter)) || load_kernel (self, painter, error));
}

static gboolean
add_boxes (const CudapipeMixJob *job, GError **error)
{
  CudapipeMix *self = job->element;
  GstVideoRectangle whole = { 0, 0, self->out.layout.width, self->out.layout.height };

  if (!cudapipe_boxes_paint (job->frame.painter, self->labeller, job->chain, job->frame.stream_time,
          job->regions, &whole))
    cudapipe_stage_warn_once (
        &self->stage, "Boxes have no labels, because gst-cudapipe was built without Pango.");
  return load_kernel (self, job->frame.painter, error);
}

gboolean
cudapipe_mix_job_collect_graphics (CudapipeMixJob *job, GError **error)
{
  CudapipeMix *self = job->element;
  guint n_inputs = 0;

  job->frame.painter = cudapipe_mixer_begin_graphics (self->mixer, 0);
  if (cudapipe_chain_count_boxes (job->chain) && !add_boxes (job, error))
    return FALSE;
  for (guint i = 0; i < job->parts->len; i++) {
    const CudapipeMixPart *part = cudapipe_mix_job_part (job, i);
    CudapipePainter *painter = job->frame.painter;

    if (!cudapipe_mix_part_is_seen (part) || (!part->input && is_hidden (job, i)))
      continue;
    if (part->input) {
      painter = cudapipe_mixer_begin_graphics (self->mixer, 1 + n_inputs);
      g_array_index (job->inputs, CudapipeMixInput, n_inputs++).painter = painter;
    }
    if (!add_overlays (self, part, painter, error))
      return FALSE;
  }
  return TRUE;
}
