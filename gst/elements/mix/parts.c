/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes each pad's frame a layer: places it, checks it, and opens it where a kernel can read it. */
#include "elements/mix/job.h"

#include "cuda/fail.h"
#include "elements/mix/placing.h"
#include "stage/move.h"
#include "stage/stats.h"

static gboolean
declares_input (const CudapipeChain *chain, const char *name)
{
  for (guint i = 0; i < chain->n_links; i++) {
    const CudapipeKernel *kernel = chain->links[i].kernel;

    for (guint j = 0; j < kernel->n_fields; j++) {
      if (kernel->fields[j].kind == CUDAPIPE_FIELD_INPUT &&
          g_str_equal (kernel->fields[j].name, name))
        return TRUE;
    }
  }
  return FALSE;
}

/* The part of the frame that a crop meta leaves. */
static gboolean
find_visible (const CudapipeMixPart *part, GstVideoRectangle *visible, GError **error)
{
  const CudapipePicture *picture = &part->layer.picture;
  CudapipeRequest request = { *picture, *picture, .interlaced = part->layer.interlaced };

  *visible = cudapipe_buffer_find_visible (part->buffer, picture->width, picture->height);
  return cudapipe_request_place (&request, visible, &(CudapipeFraming){ 0 }, NULL, NULL, error);
}

/* An effect's input is alone in a picture of its own size. */
static gboolean
place_as_input (const CudapipeMixJob *job, CudapipeMixPart *part, GError **error)
{
  GstVideoRectangle *target = &part->layer.placement.target;

  target->x = target->y = 0;
  part->layer.blend = CUDAPIPE_OPERATOR_SOURCE;
  if (!declares_input (job->chain, part->input)) {
    cudapipe_stage_warn_once (&job->element->stage,
        "%s is not shown: it has input=%s, but no effect declares that //!input.",
        GST_PAD_NAME (part->pad), part->input);
    return TRUE;
  }
  if (target->w > CUDAPIPE_MAX_DIMENSION || target->h > CUDAPIPE_MAX_DIMENSION)
    return CUDAPIPE_FAIL (error, FRAME,
        "An effect's input cannot be %dx%d: the limit is %d each way.", target->w, target->h,
        CUDAPIPE_MAX_DIMENSION);
  part->layer.visible = *target;
  return TRUE;
}

static gboolean
check_interlaced (const CudapipeMixJob *job, const CudapipePlacement *placement, GError **error)
{
  if (!GST_VIDEO_INFO_IS_INTERLACED (&job->element->out.layout.info))
    return CUDAPIPE_FAIL (error, FRAME,
        "An interlaced frame cannot go into a progressive mix. Put \"cudaprocess\" before this pad "
        "to deinterlace it.");
  if (cudapipe_turn_of_direction (placement->direction).transposed)
    return CUDAPIPE_FAIL (error, FRAME,
        "Interlaced frames cannot be given a quarter turn or a diagonal flip. Deinterlace them "
        "first.");
  return TRUE;
}

static gboolean
place_part (const CudapipeMixJob *job, CudapipeMixPart *part, GError **error)
{
  const GstVideoInfo *out = &job->element->out.layout.info;
  CudapipePadSettings settings = cudapipe_mix_pad_get_settings (part->pad, &part->input);
  CudapipeLayer *layer = &part->layer;
  CudapipePlacement *placement = &layer->placement;
  CudapipePlacing placing = { &part->layout.info, { 0 }, MAX (out->par_n, 1), out->par_d,
    job->settings.zero_size_is_unscaled };
  gint64 extent[2];

  if (!cudapipe_layout_for_buffer (&part->layout, &part->pad->format.layout, part->buffer, error))
    return FALSE;
  *layer = (CudapipeLayer){ part->pad->format.picture,
    .interlaced = cudapipe_buffer_is_interlaced (part->buffer, &part->layout.info),
    .method = settings.method, .blend = settings.blend, .alpha = settings.alpha };
  layer->picture.width = part->layout.width;
  layer->picture.height = part->layout.height;
  if (!find_visible (part, &placing.visible, error))
    return FALSE;
  if (!cudapipe_place_layer (&settings, &placing, placement, extent))
    return TRUE;

  if (layer->interlaced) {
    if (!check_interlaced (job, placement, error))
      return FALSE;
    placement->source.y = GST_ROUND_DOWN_2 (placement->source.y);
    placement->target.y = GST_ROUND_DOWN_2 (placement->target.y);
  }
  if (part->input)
    return place_as_input (job, part, error);
  if (layer->alpha > 0)
    layer->visible = cudapipe_rectangle_intersect (
        &placement->target, &(GstVideoRectangle){ 0, 0, out->width, out->height });
  return TRUE;
}

/* The mix settles in the context of its first frame's lowest picture, and moves others there. A
 * frame that is shown again is not moved again. */
static gboolean
open_part (CudapipeMix *self, CudapipeMixPart *part, GError **error)
{
  CudapipeStage *stage = &self->stage;
  CudapipeMixPad *pad = part->pad;

  part->access = cudapipe_access_open (
      pad->moved ? pad->moved : part->buffer, &part->layout, GST_MAP_READ, error);
  if (!part->access)
    return FALSE;
  if (!self->mixer) {
    if (!cudapipe_stage_follow (stage, part->access->planes.context, error))
      return FALSE;
    self->mixer = cudapipe_mixer_new (&stage->stream);
  }

  gboolean reachable = cudapipe_stage_can_reach (stage, &part->access->planes);
  if (!reachable ||
      !cudapipe_planes_are_aligned (&part->access->planes, CUDAPIPE_KERNEL_ALIGNMENT)) {
    if (reachable)
      cudapipe_stats_note_slow_path (stage, CUDAPIPE_SLOW_REALIGNED);
    if (!(part->access = cudapipe_move_to_input (stage, part->access, &part->layout, error)))
      return FALSE;
    pad->moved = gst_buffer_ref (part->access->buffer);
  }
  part->layer.planes = part->access->planes;
  return TRUE;
}

static gboolean
add_part (CudapipeMixJob *job, CudapipeMixPad *pad, GError **error)
{
  GstBuffer *buffer = cudapipe_mix_pad_get_frame (pad);
  gboolean is_new = gst_buffer_replace (&pad->last_buffer, buffer);
  CudapipePlacement shown = { 0 };

  if (is_new)
    gst_clear_buffer (&pad->moved);
  if (buffer) {
    g_array_append_vals (job->parts, &(CudapipeMixPart){ pad, buffer, !is_new }, 1);
    CudapipeMixPart *part = cudapipe_mix_job_part (job, job->parts->len - 1);

    if (!place_part (job, part, error) ||
        (cudapipe_mix_part_is_seen (part) && !open_part (job->element, part, error))) {
      g_prefix_error (error, "%s: ", GST_PAD_NAME (pad));
      return FALSE;
    }
    if (cudapipe_mix_part_is_seen (part) && !part->input)
      shown = part->layer.placement;
  }
  GST_OBJECT_LOCK (pad);
  pad->shown = shown;
  GST_OBJECT_UNLOCK (pad);
  return TRUE;
}

static void
add_input (CudapipeMixJob *job, const CudapipeMixPart *part)
{
  const GstVideoRectangle *size = &part->layer.visible;
  CudapipeMixInput input = { part->input, size->w, size->h,
    g_array_new (FALSE, FALSE, sizeof (CudapipeLayer)) };

  g_array_append_vals (input.layers, &part->layer, 1);
  g_array_append_val (job->inputs, input);
}

gboolean
cudapipe_mix_job_collect_parts (CudapipeMixJob *job, GError **error)
{
  CudapipeMix *self = job->element;
  g_autoptr (GArray) pictures = g_array_new (FALSE, FALSE, sizeof (CudapipePicture));

  job->interlaced = self->out.layout.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  for (guint i = 0; i < job->pads->len; i++) {
    if (!add_part (job, job->pads->pdata[i], error))
      return FALSE;
  }
  for (guint i = 0; i < job->parts->len; i++) {
    const CudapipeMixPart *part = cudapipe_mix_job_part (job, i);

    g_array_append_vals (pictures, &part->layer.picture, 1);
    job->interlaced |= cudapipe_mix_part_is_seen (part) && part->layer.interlaced;
    if (!part->input)
      g_array_append_vals (job->layers, &part->layer, 1);
    else if (cudapipe_mix_part_is_seen (part))
      add_input (job, part);
  }
  if (!self->mixer)
    self->mixer = cudapipe_mixer_new (&self->stage.stream);
  return cudapipe_mix_prepare_frame (self, job->chain, job->interlaced, pictures, error);
}
