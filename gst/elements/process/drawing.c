/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudaprocess draws on a finished frame: the effect `boxes`, and then overlays. */
#include "elements/process/job.h"

#include "stage/stats.h"

/* Whether to load the painter's kernel. That is done as soon as graphics may come, so that the
 * first subtitle does not wait for it. */
static gboolean
expects_graphics (const CudapipeProcess *self)
{
  return !cudapipe_painter_is_empty (self->painter) || cudapipe_chain_count_boxes (self->chain) ||
      gst_caps_features_contains (gst_caps_get_features (self->in_caps, 0),
          GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
}

gboolean
cudapipe_job_collect_graphics (const CudapipeJob *job, GError **error)
{
  CudapipeProcess *self = job->element;
  guint n_loaded = 0;

  cudapipe_painter_begin_frame (self->painter);
  if (job->regions &&
      !cudapipe_boxes_paint (self->painter, self->labeller, self->chain, self->stream_time,
          job->regions, &job->placement.target))
    cudapipe_stage_warn_once (
        &self->parent.stage, "Boxes have no labels, because gst-cudapipe was built without Pango.");
  if (!cudapipe_overlays_paint (
          self->overlays, self->painter, job->in, &job->placement, 1, error) ||
      (expects_graphics (self) && !cudapipe_painter_prepare (self->painter, &n_loaded, error)))
    return FALSE;
  if (n_loaded)
    cudapipe_stats_count_compiles (&self->parent.stage, n_loaded);
  return TRUE;
}

gboolean
cudapipe_job_queue_graphics (const CudapipeJob *job, GError **error)
{
  const CudapipeRequest *request = &job->request;
  CudapipeCanvas canvas = { &request->out, &job->to->planes, request->interlaced, request->field,
    &request->options };

  return cudapipe_painter_queue (job->element->painter, &canvas, error);
}

gboolean
cudapipe_job_can_draw_in_place (const CudapipeJob *job)
{
  return job->in_is_private && cudapipe_access_is_pooled (job->from) &&
      cudapipe_stage_can_reach (&job->element->parent.stage, &job->from->planes) &&
      cudapipe_access_suits_encoders (job->from, &job->layout);
}

static gboolean
queue_work (gpointer job, const CudapipeStream *stream, GError **error)
{
  return cudapipe_job_queue_graphics (job, error);
}

GstFlowReturn
cudapipe_job_draw_in_place (CudapipeJob *job, GstBuffer **out, GError **error)
{
  CudapipeStage *stage = &job->element->parent.stage;
  GstFlowReturn flow = cudapipe_stage_wait_for_room (stage, error);

  if (flow != GST_FLOW_OK)
    return flow;
  /* Opening it for writing outdates any copy that a CPU map has made. */
  g_clear_pointer (&job->from, cudapipe_access_close);
  job->to = cudapipe_access_open (job->in, &job->layout, GST_MAP_READWRITE, error);
  if (!job->to)
    return GST_FLOW_ERROR;
  g_auto (CudapipeSubmission) submission = { &job->to, 1, queue_work, job };
  gboolean submitted = cudapipe_stage_submit (stage, &submission, error);

  cudapipe_painter_end_frame (job->element->painter, submission.end);
  if (!submitted)
    return GST_FLOW_ERROR;
  cudapipe_stats_count_work (stage, 0, 1);
  *out = gst_buffer_make_writable (g_steal_pointer (&job->in));
  cudapipe_buffer_remove_overlays (*out);
  GST_BUFFER_FLAG_UNSET (*out, GST_BUFFER_FLAG_GAP);
  return GST_FLOW_OK;
}
