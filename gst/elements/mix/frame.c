/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudamix does for each output frame: its flags, metas and background, and the submission.
 */
#include "elements/mix/job.h"

#include "elements/mix/metas.h"
#include "elements/process/analytics.h"
#include "stage/metas.h"
#include "stage/stats.h"

/* The stock compositor's squares, as 8-bit codes. */
#define DARK_SQUARE 80
#define LIGHT_SQUARE 160

static void
clear_part (gpointer data)
{
  CudapipeMixPart *part = data;

  g_clear_pointer (&part->access, cudapipe_access_close);
  gst_buffer_unref (part->buffer);
  g_free (part->input);
}

static void
clear_input (gpointer input)
{
  g_array_unref (((CudapipeMixInput *) input)->layers);
}

static void
job_clear (CudapipeMixJob *job)
{
  g_array_unref (job->parts);
  g_array_unref (job->layers);
  g_array_unref (job->inputs);
  g_clear_pointer (&job->regions, g_array_unref);
  g_ptr_array_unref (job->pads);
  cudapipe_chain_unref (job->chain);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeMixJob, job_clear)

static gboolean
has_top_field_first (const GstVideoInfo *info, GstBuffer *buffer)
{
  if (GST_VIDEO_INFO_FIELD_ORDER (info) == GST_VIDEO_FIELD_ORDER_UNKNOWN)
    return GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_TFF);
  return GST_VIDEO_INFO_FIELD_ORDER (info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
}

/* Flags the output as interlaced, with the caps' field order, or else that of the lowest interlaced
 * picture. */
static void
flag_fields (const CudapipeMixJob *job, GstBuffer *out)
{
  const GstVideoInfo *info = &job->element->out.layout.info;
  gboolean is_known = GST_VIDEO_INFO_FIELD_ORDER (info) != GST_VIDEO_FIELD_ORDER_UNKNOWN;
  gboolean top_first =
      GST_VIDEO_INFO_FIELD_ORDER (info) != GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;

  for (guint i = 0; i < job->parts->len; i++) {
    const CudapipeMixPart *part = cudapipe_mix_job_part (job, i);
    gboolean its_own = has_top_field_first (&part->layout.info, part->buffer);

    if (!cudapipe_mix_part_is_seen (part) || !part->layer.interlaced)
      continue;
    top_first = is_known ? top_first : its_own;
    is_known = TRUE;
    if (its_own != top_first)
      cudapipe_stage_warn_once (&job->element->stage,
          "The fields of %s are not in the output's order, so its motion will "
          "judder. Deinterlace it first.",
          GST_PAD_NAME (part->pad));
  }
  GST_BUFFER_FLAG_SET (
      out, GST_VIDEO_BUFFER_FLAG_INTERLACED | (top_first ? GST_VIDEO_BUFFER_FLAG_TFF : 0));
}

static void
carry_metas (CudapipeMixJob *job, GstBuffer *out)
{
  CudapipeMix *self = job->element;
  GstVideoRectangle whole = { 0, 0, self->out.layout.width, self->out.layout.height };
  guint first = G_MAXUINT;

  for (guint i = 0; i < job->pads->len; i++)
    first = MIN (first, ((CudapipeMixPad *) job->pads->pdata[i])->serial);
  for (guint i = 0; i < job->parts->len; i++) {
    const CudapipeMixPart *part = cudapipe_mix_job_part (job, i);

    cudapipe_mix_carry_metas (self, out,
        &(CudapipeMetaSource){ part->buffer, &part->layout.info,
            cudapipe_mix_part_is_seen (part) && !part->input ? &part->layer.placement : NULL,
            part->pad->serial == first, part->is_repeat });
  }
  if (cudapipe_chain_has_field (job->chain, CUDAPIPE_FIELD_REGIONS)) {
    g_autoptr (GArray) regions = cudapipe_process_read_regions (out);
    job->regions = cudapipe_process_place_regions (regions, &(CudapipePlacement){ whole, whole });
  }
}

/* `background-color` over `background`. An output that has no alpha shows black for transparent. */
static void
find_background (const CudapipeMixJob *job, int square, float color[4])
{
  const CudapipePicture *out = &job->element->out.picture;
  CudapipeBackground kind = job->settings.background;
  guint argb = job->settings.background_color;
  double code = square ? LIGHT_SQUARE : DARK_SQUARE, grey = kind == CUDAPIPE_BACKGROUND_WHITE;
  double below = kind != CUDAPIPE_BACKGROUND_TRANSPARENT || !out->format.components[3].depth;
  double cover = (argb >> 24) / 255.0, alpha = cover + below * (1 - cover), rgb[3];

  if (kind == CUDAPIPE_BACKGROUND_CHECKER)
    grey = out->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235 ? (code - 16) / 219 : code / 255;
  for (int c = 0; c < 3; c++)
    rgb[c] = grey + ((argb >> (16 - 8 * c) & 0xFF) / 255.0 - grey) * (alpha ? cover / alpha : 0);
  cudapipe_light_place_graphic (out, rgb);
  for (int c = 0; c < 4; c++)
    color[c] = c < 3 ? rgb[c] : alpha;
}

static gboolean
queue_work (gpointer data, const CudapipeStream *stream, GError **error)
{
  CudapipeMixJob *job = data;

  return cudapipe_mixer_queue_frame (job->element->mixer, &job->frame, &job->n_launches, error);
}

static gboolean
submit (CudapipeMixJob *job, GstBuffer *out, GError **error)
{
  CudapipeMix *self = job->element;
  CudapipeAccess *to = cudapipe_access_open (out, &self->out.layout, GST_MAP_WRITE, error);
  g_autoptr (GPtrArray) accesses = g_ptr_array_new ();
  gsize bytes = cudapipe_layout_payload (&self->out.layout);

  if (!to)
    return FALSE;
  job->frame.out = &to->planes;
  g_ptr_array_add (accesses, to);
  for (guint i = 0; i < job->parts->len; i++) {
    CudapipeMixPart *part = cudapipe_mix_job_part (job, i);

    if (part->access) {
      g_ptr_array_add (accesses, g_steal_pointer (&part->access));
      bytes += cudapipe_layout_payload (&part->layout);
    }
  }

  g_auto (CudapipeSubmission) submission = { (CudapipeAccess **) accesses->pdata, accesses->len,
    queue_work, job };
  gboolean submitted = cudapipe_stage_submit (&self->stage, &submission, error);
  g_autoptr (GstMemory) results = cudapipe_mixer_end_frame (self->mixer, submission.end);
  if (!submitted)
    return FALSE;
  if (results) {
    cudapipe_add_results_meta (out, job->chain, results);
    cudapipe_post_results (GST_ELEMENT (self), GST_BUFFER_PTS (out), job->chain, results,
        self->stage.queue, submission.end);
  }
  cudapipe_stats_count_work (&self->stage, bytes, job->n_launches);
  return TRUE;
}

static GstClockTime
find_stream_time (CudapipeMix *self, GstBuffer *out)
{
  GstAggregatorPad *pad = GST_AGGREGATOR_PAD (GST_AGGREGATOR_SRC_PAD (self));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));

  return gst_segment_to_stream_time (&pad->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (out));
}

GstFlowReturn
cudapipe_mix_frame (CudapipeMix *self, GstBuffer *out, GError **error)
{
  GstClockTime stream_time = find_stream_time (self, out);
  GstFlowReturn flow = cudapipe_stage_wait_for_room (&self->stage, error);

  if (flow != GST_FLOW_OK)
    return flow;
  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    gst_object_sync_values (GST_OBJECT (self), stream_time);

  g_auto (CudapipeMixJob) job = { self, cudapipe_mix_get_settings (self),
    cudapipe_chain_editor_get_chain (self->editor), cudapipe_mix_list_pads (self),
    g_array_new (FALSE, FALSE, sizeof (CudapipeMixPart)),
    .layers = g_array_new (FALSE, FALSE, sizeof (CudapipeLayer)),
    .inputs = g_array_new (FALSE, FALSE, sizeof (CudapipeMixInput)) };
  g_array_set_clear_func (job.parts, clear_part);
  g_array_set_clear_func (job.inputs, clear_input);
  if (!cudapipe_mix_job_collect_parts (&job, error) ||
      !cudapipe_stage_fill_buffer (
          &self->stage, out, CUDAPIPE_POOL_OUTPUT, &self->out.layout, TRUE, error))
    return GST_FLOW_ERROR;

  if (job.interlaced)
    flag_fields (&job, out);
  carry_metas (&job, out);
  job.frame = (CudapipeMixFrame){ .layers = job.layers,
    .inputs = job.inputs,
    .stream_time = stream_time,
    .index = self->frame_index++,
    .regions = job.regions };
  for (int square = 0; square < 2; square++)
    find_background (&job, square, job.frame.background[square]);
  return cudapipe_mix_job_collect_graphics (&job, error) && submit (&job, out, error)
      ? GST_FLOW_OK
      : GST_FLOW_ERROR;
}
