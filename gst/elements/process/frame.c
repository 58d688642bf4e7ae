/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudaprocess does with each frame: it makes the request, and passes the frame on or queues
 * its conversion. */
#include "elements/process/job.h"

#include "api/frame.h"
#include "cuda/debug.h"
#include "cuda/fail.h"
#include "elements/process/analytics.h"
#include "elements/process/fields.h"
#include "stage/metas.h"
#include "elements/process/metas.h"
#include "stage/stats.h"

CUDAPIPE_DEBUG_CATEGORY ("cudaprocess", "cudaprocess")

static void
job_clear (CudapipeJob *job)
{
  g_clear_pointer (&job->from, cudapipe_access_close);
  while (job->n_neighbours)
    cudapipe_access_close (job->neighbours[--job->n_neighbours]);
  g_clear_pointer (&job->regions, g_array_unref);
  gst_clear_buffer (&job->in);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeJob, job_clear)

static gboolean
reads_tensor (const CudapipeJob *job)
{
  return job->layout.media == CUDAPIPE_MEDIA_TENSOR;
}

/* A tensor's own info describes only its bytes. */
static GstVideoInfo
picture_info (const CudapipeLayout *layout)
{
  GstVideoInfo info = layout->info;

  if (layout->media == CUDAPIPE_MEDIA_TENSOR) {
    info.width = layout->width;
    info.height = layout->height;
  }
  return info;
}

gboolean
cudapipe_process_make_request (const CudapipeProcess *self, const CudapipeSettings *settings,
    GstBuffer *buffer, const CudapipeLayout *layout, gboolean deinterlaced,
    CudapipeRequest *request, GError **error)
{
  GstVideoInfo info = picture_info (layout);
  GstVideoRectangle visible = cudapipe_buffer_find_visible (buffer, info.width, info.height);
  CudapipeFraming framing = cudapipe_process_get_framing (self, settings);

  *request = self->request;
  request->in.width = layout->width;
  request->in.height = info.height;
  request->options = settings->options;
  request->interlaced = !deinterlaced && cudapipe_buffer_is_interlaced (buffer, &layout->info);
  request->is_mixed =
      !deinterlaced && layout->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED;
  return cudapipe_settings_suit_tensor (settings, layout, &request->options, error) &&
      cudapipe_settings_suit_tensor (settings, &self->parent.out, &request->options, error) &&
      cudapipe_request_place (request, &visible, &framing, &info, &self->parent.out.info, error);
}

static gboolean
describe_job (CudapipeProcess *self, CudapipeJob *job, GError **error)
{
  if (!cudapipe_process_make_request (
          self, &self->settings, job->in, &job->layout, self->deinterlaces, &job->request, error))
    return FALSE;
  job->placement = job->request.placement;
  if (job->layout.info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return TRUE;

  if (!GST_BUFFER_FLAG_IS_SET (job->in, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
    return CUDAPIPE_FAIL (error, FRAME,
        "The caps say interlace-mode=alternate, but a buffer is flagged as neither the top nor the "
        "bottom field.");
  if (!self->deinterlaces)
    cudapipe_request_narrow_to_field (&job->request,
        GST_VIDEO_BUFFER_IS_TOP_FIELD (job->in) ? CUDAPIPE_PARITY_TOP : CUDAPIPE_PARITY_BOTTOM);
  return TRUE;
}

CudapipeAccess *
cudapipe_job_make_readable (const CudapipeJob *job, CudapipeAccess *access, GError **error)
{
  CudapipeStage *stage = &job->element->parent.stage;
  gboolean reachable = cudapipe_stage_can_reach (stage, &access->planes);
  gboolean aligned = reads_tensor (job)
      ? (guintptr) access->planes.data[0] % CUDAPIPE_KERNEL_ALIGNMENT == 0
      : cudapipe_planes_are_aligned (&access->planes, CUDAPIPE_KERNEL_ALIGNMENT);

  if (reachable && aligned)
    return access;
  if (reachable)
    cudapipe_stats_note_slow_path (stage, CUDAPIPE_SLOW_REALIGNED);
  return cudapipe_move_to_input (stage, access, &job->layout, error);
}

/* A frame kernel may write to its input, which must then be this element's alone. */
static gboolean
secure_input (CudapipeStage *stage, CudapipeJob *job, gboolean may_be_written, GError **error)
{
  gboolean is_ours = job->in_is_private && cudapipe_access_is_pooled (job->from);

  if (cudapipe_job_deinterlaces (job))
    return cudapipe_job_open_fields (job, error);
  job->from = cudapipe_job_make_readable (job, job->from, error);
  if (job->from && job->from->buffer == job->in && may_be_written && !is_ours)
    job->from = cudapipe_move_to_input (stage, job->from, &job->layout, error);
  if (job->from && may_be_written)
    job->from->mode |= GST_MAP_WRITE;
  return job->from != NULL;
}

static const CudapipeDispatch *
prepare_runner (CudapipeProcess *self, CudapipeJob *job, GError **error)
{
  const CudapipeStream *stream = &self->parent.stage.stream;

  if (self->runner_stream_id != stream->id) {
    g_clear_pointer (&self->runner, cudapipe_runner_free);
    g_clear_pointer (&self->painter, cudapipe_painter_free);
    g_clear_pointer (&self->prepass, cudapipe_prepass_free);
    self->runner = cudapipe_runner_new (stream);
    self->painter = cudapipe_painter_new (stream);
    self->prepass = cudapipe_prepass_new (stream);
    self->runner_stream_id = stream->id;
    GST_INFO_OBJECT (self, "Its plans are those of stream %" G_GUINT64_FORMAT, stream->id);
  }
  CudapipeDispatch *dispatch =
      cudapipe_runner_prepare (self->runner, &job->request, self->chain, error);
  if (dispatch && (self->deinterlaces || reads_tensor (job)) &&
      !cudapipe_prepass_load (self->prepass,
          self->deinterlaces ? CUDAPIPE_PREPASS_DEINTERLACE : CUDAPIPE_PREPASS_UNPACK,
          &dispatch->n_compiles, error))
    return NULL;
  if (dispatch && dispatch->n_compiles) {
    cudapipe_stats_count_compiles (&self->parent.stage, dispatch->n_compiles);
    dispatch->n_compiles = 0;
  }
  return dispatch;
}

static gboolean
has_signal_handler (CudapipeProcess *self)
{
  return g_signal_has_handler_pending (self, cudapipe_process_signal, 0, FALSE);
}

static void
emit_process_signal (CudapipeProcess *self, const CudapipeJob *job, const CudapipePlanes *to)
{
  const CudapipeStream *stream = &self->parent.stage.stream;
  g_autoptr (CudapipeFrame) in =
      cudapipe_frame_new_view (&job->from->planes, &job->layout, self->in_caps, stream);
  g_autoptr (CudapipeFrame) out =
      cudapipe_frame_new_view (to, &self->parent.out, self->out_caps, stream);

  g_signal_emit (self, cudapipe_process_signal, 0, in, out, stream->handle);
  cudapipe_frame_end_view (in);
  cudapipe_frame_end_view (out);
}

static GArray *
find_boxes (CudapipeProcess *self, const CudapipeJob *job)
{
  const char *why = cudapipe_analytics_why_unreadable (job->in);
  if (why)
    cudapipe_stage_warn_once (&self->parent.stage,
        "The effects do not see, and cannot hide, the objects in a GstAnalyticsRelationMeta. %s",
        why);

  g_autoptr (GArray) regions = cudapipe_process_read_regions (job->in);
  return cudapipe_process_place_regions (regions, &job->placement);
}

static gboolean
has_prepass (const CudapipeJob *job)
{
  return cudapipe_job_deinterlaces (job) || reads_tensor (job);
}

/* Whether the frame goes through the plan. If it does not, the prepass writes the output itself. */
static gboolean
runs_plan (const CudapipeJob *job)
{
  return !job->converts_nothing || !has_prepass (job);
}

/* Queues the prepass. `made` gets the planes that it writes. */
static gboolean
queue_prepass (const CudapipeJob *job, CudapipePlanes *made, GError **error)
{
  CudapipeProcess *self = job->element;
  CudapipeLayout layout =
      reads_tensor (job) ? self->unpacked : cudapipe_layout_deinterlaced (&job->layout);

  *made = job->to->planes;
  if (runs_plan (job) && !cudapipe_prepass_reserve_frame (self->prepass, &layout, made, error))
    return FALSE;
  if (reads_tensor (job))
    return cudapipe_unpack_tensor (
        self->prepass, &job->layout, &job->from->planes, &job->request.options, made, error);
  return cudapipe_deinterlace (self->prepass, &job->fields, made, error);
}

static gboolean
queue_work (gpointer data, const CudapipeStream *stream, GError **error)
{
  const CudapipeJob *job = data;
  CudapipeProcess *self = job->element;
  CudapipePlanes in = job->from->planes;
  CudapipeRun run = { &in, &job->to->planes, self->stream_time, self->frame_index - 1,
    job->regions };

  if ((has_prepass (job) && !queue_prepass (job, &in, error)) ||
      (runs_plan (job) && !cudapipe_runner_queue_frame (self->runner, &run, error)) ||
      !cudapipe_job_queue_graphics (job, error))
    return FALSE;
  if (has_signal_handler (self))
    emit_process_signal (self, job, &job->to->planes);
  return TRUE;
}

static gboolean
run_plan (CudapipeProcess *self, CudapipeJob *job, GstBuffer *out, GError **error)
{
  CudapipeStage *stage = &self->parent.stage;

  job->to = cudapipe_access_open (out, &self->parent.out, GST_MAP_WRITE, error);
  if (!job->to)
    return FALSE;
  CudapipeAccess *accesses[2 + G_N_ELEMENTS (job->neighbours)] = { job->to, job->from };
  g_auto (CudapipeSubmission) submission = { accesses, 2, queue_work, job };

  while (job->n_neighbours)
    accesses[submission.n_accesses++] = job->neighbours[--job->n_neighbours];
  gboolean submitted = cudapipe_stage_submit (stage, &submission, error);
  g_autoptr (GstMemory) results = cudapipe_runner_end_frame (self->runner, submission.end);

  cudapipe_painter_end_frame (self->painter, submission.end);
  cudapipe_prepass_end_frame (self->prepass, submission.end);
  job->to = job->from = NULL;
  if (!submitted)
    return FALSE;
  if (results)
    cudapipe_add_results_meta (out, self->chain, results);
  if (results && self->settings.post_messages)
    cudapipe_post_results (GST_ELEMENT (self), GST_BUFFER_PTS (out), self->chain, results,
        stage->queue, submission.end);
  return TRUE;
}

/* The gap flag says that a frame is blank, which only a plain conversion leaves it. */
static gboolean
keeps_blank (CudapipeProcess *self, const CudapipeRequest *request)
{
  return !self->chain->n_links && !has_signal_handler (self) && !request->out.is_tensor &&
      self->parent.in.media != CUDAPIPE_MEDIA_TENSOR && cudapipe_painter_is_empty (self->painter) &&
      request->placement.target.w == request->out.width &&
      request->placement.target.h == request->out.height;
}

static void
carry_metas (CudapipeProcess *self, const CudapipeJob *job, GstBuffer *out)
{
  GstVideoInfo in_info = picture_info (&job->layout), out_info = picture_info (&self->parent.out);
  g_autoptr (GPtrArray) lost =
      cudapipe_process_copy_metas (out, job->in, &job->placement, &in_info, &out_info);
  for (guint i = 0; i < lost->len; i++)
    cudapipe_stage_warn_once (&self->parent.stage,
        "Frames lose their %s here, because it cannot follow this change of "
        "geometry or format. "
        "Attach it after this element.",
        (const char *) lost->pdata[i]);
}

static GstBuffer *
new_output (CudapipeProcess *self, const CudapipeJob *job, GError **error)
{
  CudapipeElement *element = &self->parent;
  GstBuffer *out =
      cudapipe_stage_new_buffer (&element->stage, CUDAPIPE_POOL_OUTPUT, &element->out, TRUE, error);

  if (!out)
    return NULL;
  gst_buffer_copy_into (out, job->in, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (!keeps_blank (self, &job->request))
    GST_BUFFER_FLAG_UNSET (out, GST_BUFFER_FLAG_GAP);
  carry_metas (self, job, out);
  if (self->window)
    cudapipe_process_stamp_field (self, out);
  if (job->request.out.is_tensor)
    cudapipe_add_letterbox_meta (
        out, &job->request.placement, job->layout.width, job->layout.height);
  return out;
}

static GstFlowReturn
convert (CudapipeProcess *self, CudapipeJob *job, const CudapipeDispatch *dispatch, GstBuffer **out,
    GError **error)
{
  CudapipeElement *element = &self->parent;
  GstFlowReturn flow = cudapipe_stage_wait_for_room (&element->stage, error);

  if (flow != GST_FLOW_OK)
    return flow;
  if (dispatch->is_generic && runs_plan (job))
    cudapipe_stats_note_slow_path (&element->stage, CUDAPIPE_SLOW_NO_COMPILER);
  if (!secure_input (
          &element->stage, job, dispatch->plan.exposes_input && !has_prepass (job), error))
    return GST_FLOW_ERROR;
  g_autoptr (GstBuffer) made = new_output (self, job, error);
  if (!made || !run_plan (self, job, made, error))
    return GST_FLOW_ERROR;

  cudapipe_stats_count_work (&element->stage,
      cudapipe_layout_payload (&job->layout) + cudapipe_layout_payload (&element->out),
      (runs_plan (job) ? dispatch->plan.passes->len : 0) + has_prepass (job) +
          !cudapipe_painter_is_empty (self->painter));
  *out = g_steal_pointer (&made);
  return GST_FLOW_OK;
}

/* Whether the output is the input, but for a prepass and graphics. */
static gboolean
converts_nothing (CudapipeProcess *self, const CudapipeJob *job)
{
  return self->chain->n_links == cudapipe_chain_count_boxes (self->chain) &&
      !has_signal_handler (self) && cudapipe_request_changes_nothing (&job->request);
}

static GstFlowReturn
pass_on (CudapipeProcess *self, CudapipeJob *job, GstBuffer **out, GError **error)
{
  GstFlowReturn flow = cudapipe_move_or_pass (
      &self->parent.stage, g_steal_pointer (&job->from), &job->layout, out, error);

  if (!*out || (!self->window && !gst_buffer_get_video_overlay_composition_meta (*out)))
    return flow;
  *out = gst_buffer_make_writable (*out);
  cudapipe_buffer_remove_overlays (*out);
  if (self->window)
    cudapipe_process_stamp_field (self, *out);
  return flow;
}

GstFlowReturn
cudapipe_process_frame (CudapipeElement *element, GstBuffer *in, GstBuffer **out, GError **error)
{
  CudapipeProcess *self = (CudapipeProcess *) element;
  g_auto (CudapipeJob) job = { self, in,
    gst_buffer_is_writable (in) && gst_buffer_is_all_memory_writable (in) };

  job.from = cudapipe_element_open_input (element, in, &job.layout, error);
  if (!job.from || !describe_job (self, &job, error))
    return GST_FLOW_ERROR;
  self->frame_index++;

  GST_OBJECT_LOCK (self);
  self->last_request = job.request;
  self->last_placement = job.placement;
  self->has_last_request = TRUE;
  GST_OBJECT_UNLOCK (self);

  /* The kernels are prepared even for a frame that passes through, since the next may come with a
   * crop. */
  const CudapipeDispatch *dispatch = prepare_runner (self, &job, error);
  if (!dispatch)
    return GST_FLOW_ERROR;
  if (cudapipe_chain_has_field (self->chain, CUDAPIPE_FIELD_REGIONS))
    job.regions = find_boxes (self, &job);
  if (!cudapipe_job_collect_graphics (&job, error))
    return GST_FLOW_ERROR;

  job.converts_nothing = converts_nothing (self, &job);
  if (!job.converts_nothing || has_prepass (&job))
    return convert (self, &job, dispatch, out, error);
  if (cudapipe_painter_is_empty (self->painter))
    return pass_on (self, &job, out, error);
  return cudapipe_job_can_draw_in_place (&job) ? cudapipe_job_draw_in_place (&job, out, error)
                                               : convert (self, &job, dispatch, out, error);
}
