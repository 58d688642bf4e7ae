/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/mix/metas.h"

#include "elements/process/analytics.h"

static gboolean
has_coordinates (GType api)
{
  return api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE || cudapipe_analytics_can_read (api) ||
      gst_meta_api_type_has_tag (api, g_quark_from_static_string (GST_META_TAG_VIDEO_SIZE_STR));
}

/* Whether a meta of this input goes on to the output. The captions of a repeated frame do not, or
 * they would be shown twice. */
static gboolean
is_wanted (GType api, const CudapipeMetaSource *source)
{
  if (api == GST_VIDEO_META_API_TYPE)
    return FALSE;
  if (has_coordinates (api))
    return source->placement != NULL;
  return source->is_first && !(source->is_repeat && api == GST_VIDEO_CAPTION_META_API_TYPE);
}

/* Cuts a region to the frame. FALSE if none of it is inside. */
static gboolean
clip_region (GstVideoRegionOfInterestMeta *region, const GstVideoInfo *frame)
{
  GstVideoRectangle left = cudapipe_rectangle_intersect (
      &(GstVideoRectangle){ (int) region->x, (int) region->y, region->w, region->h },
      &(GstVideoRectangle){ 0, 0, frame->width, frame->height });

  region->x = left.x;
  region->y = left.y;
  region->w = left.w;
  region->h = left.h;
  return left.w > 0;
}

void
cudapipe_mix_carry_metas (CudapipeMix *self, GstBuffer *out, const CudapipeMetaSource *source)
{
  const GstVideoInfo *out_info = &self->out.layout.info;
  CudapipePlacement stretch = { { 0, 0, source->info->width, source->info->height },
    { 0, 0, out_info->width, out_info->height } };
  g_autoptr (GstBuffer) moved = gst_buffer_new ();
  g_autoptr (GPtrArray) lost = cudapipe_process_copy_metas (moved, source->buffer,
      source->placement ? source->placement : &stretch, source->info, out_info);
  GstMetaTransformCopy whole = { FALSE, 0, (gsize) -1 };
  gpointer state = NULL;

  for (guint i = 0; source->placement && i < lost->len; i++)
    cudapipe_stage_warn_once (&self->stage,
        "Frames lose their %s here, because it cannot follow its picture into the "
        "mix. Attach it after this element.",
        (const char *) lost->pdata[i]);
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (moved, &state));) {
    GType api = meta->info->api;

    if (is_wanted (api, source) && meta->info->transform_func &&
        (api != GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE ||
            clip_region ((GstVideoRegionOfInterestMeta *) meta, out_info)))
      meta->info->transform_func (out, meta, moved, _gst_meta_transform_copy, &whole);
  }
}

gboolean
cudapipe_mix_send_navigation (CudapipeMix *self, GstEvent *taken)
{
  g_autoptr (GstEvent) event = taken;
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (self);
  gboolean is_handled = FALSE;
  double x = 0, y = 0;

  gst_navigation_event_get_coordinates (event, &x, &y);
  for (guint i = 0; i < pads->len; i++) {
    CudapipeMixPad *pad = pads->pdata[i];

    GST_OBJECT_LOCK (pad);
    CudapipePlacement shown = pad->shown;
    GST_OBJECT_UNLOCK (pad);

    const GstVideoRectangle *box = &shown.target;
    if (x >= box->x && x < box->x + box->w && y >= box->y && y < box->y + box->h)
      is_handled |= gst_pad_push_event (
          GST_PAD (pad), cudapipe_process_map_navigation (gst_event_ref (event), &shown));
  }
  return is_handled;
}
