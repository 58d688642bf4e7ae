/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How new property values reach a running cudaprocess. They take effect between frames and before
 * negotiation, so that no frame has new settings with caps that were chosen for the old ones. They
 * are judged together at that point, since a crop that moves passes through values that leave
 * nothing while its edges are set one by one. */
#include "elements/process/process.h"

#include "cuda/debug.h"
#include "cuda/fail.h"
#include "elements/process/caps-fields.h"

CUDAPIPE_DEBUG_CATEGORY ("cudaprocess", "cudaprocess")

/* What the next frame will be. */
typedef struct {
  GstCaps *caps;
  GstBuffer *buffer; /* NULL when the caps are new, and it has yet to come */
} NextFrame;

CudapipeFraming
cudapipe_process_get_framing (const CudapipeProcess *self, const CudapipeSettings *settings)
{
  CudapipeFraming framing = settings->framing;

  if (framing.direction == GST_VIDEO_ORIENTATION_AUTO)
    framing.direction = cudapipe_orientation_get (&self->orientation);
  else if (framing.direction == GST_VIDEO_ORIENTATION_CUSTOM)
    framing.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  return framing;
}

static gboolean
makes_alpha (const CudapipeChain *chain)
{
  for (guint i = 0; chain && i < chain->n_links; i++) {
    if (chain->links[i].kernel->makes_alpha)
      return TRUE;
  }
  return FALSE;
}

/* The first kernel that resizes does all the scaling. */
static CudapipeRatio
resize_factor (const CudapipeChain *chain)
{
  for (guint i = 0; chain && i < chain->n_links; i++) {
    if (chain->links[i].kernel->resizes)
      return chain->links[i].kernel->resize_factor;
  }
  return (CudapipeRatio){ 0 };
}

static CudapipeFixation
fixation_of (const CudapipeProcess *self, const CudapipeSettings *settings)
{
  CudapipeFraming framing = cudapipe_process_get_framing (self, settings);
  CudapipeRatio factor = resize_factor (self->chain);

  return (CudapipeFixation){ framing.crop_left, framing.crop_right, framing.crop_top,
    framing.crop_bottom, cudapipe_turn_of_direction (framing.direction).transposed,
    settings->options.tone_map != CUDAPIPE_TONE_MAP_NONE,
    settings->options.gamma_mode == GST_VIDEO_GAMMA_MODE_REMAP,
    settings->options.primaries_mode != GST_VIDEO_PRIMARIES_MODE_NONE, makes_alpha (self->chain),
    settings->deinterlace, factor.n, factor.d };
}

/* What a negotiation would give. Downstream is asked only if our own offer has changed. If its
 * offer does, it says so with a reconfigure event. */
static GstCaps *
predict_output (const CudapipeProcess *self, const CudapipeFixation *how)
{
  if (how->deinterlace == self->fixation.deinterlace)
    return cudapipe_process_fixate_caps (self->in_caps, gst_caps_ref (self->offered_caps), how);

  GstPad *pad = GST_BASE_TRANSFORM_SRC_PAD (self);
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) possible =
      cudapipe_process_transform_caps (GST_PAD_SINK, self->in_caps, template, how->deinterlace);
  return cudapipe_process_fixate_caps (self->in_caps, gst_pad_peer_query_caps (pad, possible), how);
}

/* Only a quarter turn needs the answer. New caps have yet to be negotiated, and get the benefit of
 * the doubt. */
static gboolean
may_deinterlace (
    const CudapipeProcess *self, const CudapipeSettings *settings, const NextFrame *next)
{
  CudapipeFixation how = fixation_of (self, settings);

  if (!how.transposed || how.deinterlace == CUDAPIPE_DEINTERLACE_NEVER)
    return FALSE;
  if (!next->buffer || !GST_VIDEO_INFO_IS_INTERLACED (&self->parent.in.info))
    return TRUE;
  g_autoptr (GstCaps) caps = predict_output (self, &how);
  return !cudapipe_caps_are_interlaced (caps);
}

static gboolean
suits_input (const CudapipeProcess *self, const CudapipeSettings *settings, const NextFrame *next,
    GError **error)
{
  gboolean deinterlaced = may_deinterlace (self, settings, next);
  CudapipeLayout layout;
  CudapipeRequest request;

  if (!next->buffer)
    return cudapipe_layout_from_caps (&layout, next->caps, error) &&
        cudapipe_process_make_request (
            self, settings, NULL, &layout, deinterlaced, &request, error);
  return cudapipe_layout_for_buffer (&layout, &self->parent.in, next->buffer, error) &&
      cudapipe_process_make_request (
          self, settings, next->buffer, &layout, deinterlaced, &request, error);
}

/* Where downstream leaves one side free, a thin crop can stretch it past the limits. */
static gboolean
suits_output (const CudapipeProcess *self, const CudapipeSettings *settings, GError **error)
{
  CudapipeFixation how = fixation_of (self, settings);
  CudapipeLayout layout;

  if (memcmp (&how, &self->fixation, sizeof how) == 0)
    return TRUE;
  g_autoptr (GstCaps) caps = predict_output (self, &how);
  if (gst_caps_is_empty (caps) && how.deinterlace != self->fixation.deinterlace)
    return CUDAPIPE_FAIL (error, MISUSE,
        "Downstream does not take the interlace mode or the frame rate that it gives.");
  return gst_caps_is_empty (caps) || cudapipe_layout_from_caps (&layout, caps, error);
}

static gboolean
can_be_used (const CudapipeProcess *self, const CudapipeSettings *settings, const NextFrame *next,
    GError **error)
{
  /* Video has no use for mean and std, but the output may yet become a tensor. */
  gboolean checks_tensor = cudapipe_settings_check_for_tensor (&self->settings, NULL);

  return (!checks_tensor || cudapipe_settings_check_for_tensor (settings, error)) &&
      suits_input (self, settings, next, error) &&
      (!next->buffer || suits_output (self, settings, error));
}

/* Puts the property back, unless it has been set again meanwhile. */
static void
refuse (CudapipeProcess *self, const CudapipeSettings *refused, guint id, const GError *reason)
{
  GParamSpec *spec = cudapipe_settings_get_specs ()[id];

  GST_OBJECT_LOCK (self);
  CudapipeSettings latest = self->wanted;
  if (!cudapipe_settings_copy_property (&latest, refused, id))
    cudapipe_settings_copy_property (&self->wanted, &self->settings, id);
  GST_OBJECT_UNLOCK (self);
  GST_ELEMENT_WARNING (
      self, RESOURCE, SETTINGS, ("%s stays as it was: %s", spec->name, reason->message), (NULL));
  g_object_notify_by_pspec (G_OBJECT (self), spec);
}

/* Takes the new values one at a time, so that a bad one does not hold back the others. */
static void
adopt_what_fits (CudapipeProcess *self, const CudapipeSettings *wanted, const NextFrame *next,
    gboolean refuse_the_rest)
{
  for (guint id = 1; cudapipe_settings_get_specs ()[id]; id++) {
    CudapipeSettings trial = self->settings;
    g_autoptr (GError) error = NULL;

    if (!cudapipe_settings_copy_property (&trial, wanted, id))
      continue;
    if (can_be_used (self, &trial, next, &error))
      self->settings = trial;
    else if (refuse_the_rest)
      refuse (self, wanted, id, error);
  }
}

static void
adopt_settings (CudapipeProcess *self, const NextFrame *next)
{
  GST_OBJECT_LOCK (self);
  CudapipeSettings wanted = self->wanted;
  gboolean has_begun = self->has_last_request;
  GST_OBJECT_UNLOCK (self);

  cudapipe_chain_unref (self->chain);
  self->chain = cudapipe_chain_editor_get_chain (self->editor);
  if (memcmp ((const char *) &wanted, (const char *) &self->settings, sizeof wanted) == 0)
    return;

  if (has_begun && !can_be_used (self, &wanted, next, NULL)) {
    /* A value may fit only once another has made room, so the first round refuses nothing. */
    adopt_what_fits (self, &wanted, next, FALSE);
    if (can_be_used (self, &self->settings, next, NULL)) {
      adopt_what_fits (self, &wanted, next, TRUE);
      return;
    }
  }
  /* If these are bad, there are no good values to keep, and the frame fails and says why. */
  self->settings = wanted;
}

static void
update_fixation (CudapipeProcess *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  self->fixation = fixation_of (self, &self->settings);
  self->adopted_deinterlace = self->settings.deinterlace;
}

void
cudapipe_process_adopt_for_caps (CudapipeProcess *self, GstCaps *caps)
{
  adopt_settings (self, &(NextFrame){ caps, NULL });
  update_fixation (self);
}

gboolean
cudapipe_process_adopt_for_buffer (CudapipeProcess *self, GstBuffer *buffer)
{
  CudapipeFixation before = self->fixation;

  adopt_settings (self, &(NextFrame){ self->in_caps, buffer });
  update_fixation (self);
  if (memcmp (&before, &self->fixation, sizeof before) == 0)
    return FALSE;
  if (!self->out_caps || before.deinterlace != self->fixation.deinterlace)
    return TRUE;

  g_autoptr (GstCaps) caps = predict_output (self, &self->fixation);
  gboolean differ = !gst_caps_is_equal (caps, self->out_caps);
  GST_DEBUG_OBJECT (
      self, "New settings %s", differ ? "need other output caps" : "keep the output caps");
  return differ;
}
