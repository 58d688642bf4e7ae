/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds an element's stock neighbours, and posts a message if one of them is a known trap. */
#include "stage/stock-advice.h"

#include "cuda/debug.h"

#include <gst/cuda/gstcudamemory.h>

#define ADVICE \
  "The stock %s beside this element makes the stream wait for each copy. cudapipeupload and " \
  "cudapipedownload do not, and are faster."
#define SHIFTED_COLORS \
  "Before GStreamer 1.22.4, pngdec gives wrong colours for a 16-bit PNG that has no alpha. Use a " \
  "later release, or save the image with 8 bits."
#define SHIFTED_ALPHA \
  "If this 16-bit PNG has alpha, pngdec has moved it by one pixel. Save the image with 8 bits to " \
  "avoid that."

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-advice", "Advice on the stock elements")

/* The element that `pad` is linked to, in whichever bin it is. */
static GstElement *
element_beyond (GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  while (peer && GST_IS_PROXY_PAD (peer)) {
    g_autoptr (GstProxyPad) outer = GST_PROXY_PAD (g_steal_pointer (&peer));
    g_autoptr (GstProxyPad) other_side = gst_proxy_pad_get_internal (outer);
    peer = other_side ? gst_pad_get_peer (GST_PAD (other_side)) : NULL;
  }
  return peer ? gst_pad_get_parent_element (peer) : NULL;
}

/* The neighbour in that direction, if it has this type. Types, unlike factories, keep their names
 * when the other plugin loads. */
static GstElement *
find_neighbor (GstPad *pad, const char *type)
{
  static const char *const see_through[] = { "GstQueue", "GstQueue2", "GstCapsFilter",
    "GstImageFreeze", NULL };
  g_autoptr (GstElement) element = element_beyond (pad);

  while (element && g_strv_contains (see_through, G_OBJECT_TYPE_NAME (element))) {
    g_autoptr (GstPad) onward = gst_element_get_static_pad (element, GST_PAD_NAME (pad));
    gst_object_unref (element);
    element = element_beyond (onward);
  }
  return element && g_str_equal (G_OBJECT_TYPE_NAME (element), type) ? g_steal_pointer (&element)
                                                                     : NULL;
}

/* The upload's own pad has no caps until those have gone all the way downstream. */
static gboolean
follows_stock_copy (GstBaseTransform *element)
{
  g_autoptr (GstElement) upload = find_neighbor (element->sinkpad, "GstCudaUpload");
  g_autoptr (GstPad) producer =
      upload ? gst_pad_get_peer (GST_BASE_TRANSFORM_SINK_PAD (upload)) : NULL;
  g_autoptr (GstCaps) caps = producer ? gst_pad_get_current_caps (producer) : NULL;

  return caps &&
      !gst_caps_features_contains (
          gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);
}

/* The stock download passes frames through whenever its consumer can take them. */
static gboolean
precedes_stock_copy (GstBaseTransform *element)
{
  g_autoptr (GstElement) download = find_neighbor (element->srcpad, "GstCudaDownload");

  if (!download)
    return FALSE;
  g_autoptr (GstCaps) on_device =
      gst_caps_from_string ("video/x-raw(" GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY ")");
  g_autoptr (GstCaps) taken =
      gst_pad_peer_query_caps (GST_BASE_TRANSFORM_SRC_PAD (download), on_device);
  return gst_caps_is_empty (taken);
}

void
cudapipe_advise_on_stock_neighbors (GstBaseTransform *element)
{
  GQuark advised = g_quark_from_static_string ("cudapipe-advised");

  if (g_object_get_qdata (G_OBJECT (element), advised))
    return;
  const char *stock = follows_stock_copy (element) ? "cudaupload"
      : precedes_stock_copy (element)              ? "cudadownload"
                                                   : NULL;
  if (!stock)
    return;
  g_object_set_qdata (G_OBJECT (element), advised, element);
  GST_ELEMENT_INFO (element, CORE, FAILED, (ADVICE, stock), (ADVICE, stock));
}

static gboolean
pngdec_shifts_colors (void)
{
  guint major = 0, minor = 0, micro = 0, nano = 0;

  gst_version (&major, &minor, &micro, &nano);
  return minor == 22 && micro < 4;
}

/* Nothing in the frame says whether the file had alpha, so neither fault can be undone here. */
void
cudapipe_advise_on_decoder (GstBaseTransform *element, GstVideoFormat format)
{
  g_autoptr (GstElement) decoder =
      format == GST_VIDEO_FORMAT_ARGB64 ? find_neighbor (element->sinkpad, "GstPngDec") : NULL;

  if (decoder && pngdec_shifts_colors ())
    GST_ELEMENT_WARNING (element, STREAM, DECODE, (SHIFTED_COLORS), (NULL));
  else if (decoder)
    GST_ELEMENT_INFO (element, STREAM, DECODE, (SHIFTED_ALPHA), (NULL));
}
