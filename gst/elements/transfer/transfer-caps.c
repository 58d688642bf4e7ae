/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of the transfer elements: the same frame on both sides, in another kind of memory. */
#include "elements/transfer/transfer-caps.h"

#include "video/layout.h"
#include "elements/transfer/gl.h"
#include "video/template-caps.h"

#define ALL_MEDIA (CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_BAYER | CUDAPIPE_MEDIA_TENSOR)

GstCaps *
cudapipe_transfer_template_caps (gboolean device_first)
{
  GstCaps *host = cudapipe_template_caps (ALL_MEDIA, NULL);
  GstCaps *device = cudapipe_template_caps (ALL_MEDIA, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);

  if (device_first)
    return gst_caps_merge (device, host);
  return gst_caps_merge (gst_caps_merge (host, device), cudapipe_gl_template_caps ());
}

static gboolean
is_memory (const char *feature)
{
  return g_str_has_prefix (feature, "memory:");
}

/* Beside another feature, such as format:Interlaced, system memory goes unnamed by convention. */
static GstCapsFeatures *
swap_memory (const GstCapsFeatures *features, const char *memory)
{
  GstCapsFeatures *swapped = gst_caps_features_from_string (memory);

  for (guint i = 0; i < gst_caps_features_get_size (features); i++) {
    if (!is_memory (gst_caps_features_get_nth (features, i)))
      gst_caps_features_add (swapped, gst_caps_features_get_nth (features, i));
  }
  if (gst_caps_features_get_size (swapped) > 1)
    gst_caps_features_remove (swapped, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
  return swapped;
}

static GstCaps *
in_memory (const GstCaps *caps, const char *memory)
{
  GstCaps *changed = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (changed); i++) {
    gst_caps_set_features (changed, i, swap_memory (gst_caps_get_features (caps, i), memory));
    gst_structure_remove_field (gst_caps_get_structure (changed, i), "texture-target");
  }
  return changed;
}

GstCaps *
cudapipe_transfer_transform_caps (GstCaps *caps, gboolean toward_device, GstCaps *filter)
{
  g_autoptr (GstCaps) both =
      gst_caps_merge (in_memory (caps,
                          toward_device ? GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY
                                        : GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY),
          gst_caps_ref (caps));

  /* The pad's template takes this out again in a build without GL. */
  if (!toward_device)
    both = gst_caps_merge (both, in_memory (caps, CUDAPIPE_GL_FEATURE));
  return filter ? gst_caps_intersect_full (filter, both, GST_CAPS_INTERSECT_FIRST)
                : g_steal_pointer (&both);
}

static gboolean
names_memory (const GstCaps *caps, guint index, const char *memory)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, index);

  if (gst_caps_features_is_any (features))
    return FALSE;
  for (guint i = 0; i < gst_caps_features_get_size (features); i++) {
    if (is_memory (gst_caps_features_get_nth (features, i)))
      return g_str_equal (gst_caps_features_get_nth (features, i), memory);
  }
  return g_str_equal (memory, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
}

/* While the source pad has no peer, as during a relink, the base class offers only passthrough. */
static GstCaps *
widen (GstBaseTransform *transform, GstCaps *caps, GstCaps *taken)
{
  g_autoptr (GstCaps) candidates = taken;

  if (!gst_caps_is_equal (candidates, caps))
    return g_steal_pointer (&candidates);

  g_autoptr (GstCaps) ours = gst_pad_get_pad_template_caps (transform->srcpad);
  g_autoptr (GstCaps) possible = GST_BASE_TRANSFORM_GET_CLASS (transform)->transform_caps (
      transform, GST_PAD_SINK, caps, ours);
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (transform->srcpad, possible);
  return gst_caps_ref (gst_caps_is_empty (wanted) ? candidates : wanted);
}

GstCaps *
cudapipe_transfer_fixate_caps (
    GstBaseTransform *transform, GstCaps *caps, GstCaps *candidates, const char *memory)
{
  g_autoptr (GstCaps) all = widen (transform, caps, candidates);
  const char *choices[] = { memory, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY };

  for (guint choice = 0; choice < G_N_ELEMENTS (choices); choice++) {
    for (guint i = 0; i < gst_caps_get_size (all); i++) {
      if (names_memory (all, i, choices[choice]))
        return gst_caps_fixate (gst_caps_copy_nth (all, i));
    }
  }
  return gst_caps_fixate (g_steal_pointer (&all));
}

gboolean
cudapipe_caps_name_memory (const GstCaps *caps, const char *memory)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (names_memory (caps, i, memory))
      return TRUE;
  }
  return FALSE;
}

gboolean
cudapipe_transfer_filter_meta (
    GstBaseTransform *transform, GstQuery *query, GType api, const GstStructure *params)
{
  return TRUE;
}
