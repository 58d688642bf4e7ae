/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stage/stock-advice.h"

#include "cuda/debug.h"

#define ADVICE \
  "The stock %s beside this element makes the stream wait for each copy. cudapipeupload and " \
  "cudapipedownload do not, and are faster."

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

/* Types, unlike factories, keep their names when the other plugin loads. */
static gboolean
leads_to (GstPad *pad, const char *type)
{
  static const char *const see_through[] = { "GstQueue", "GstQueue2", "GstCapsFilter", NULL };
  g_autoptr (GstElement) element = element_beyond (pad);

  while (element && g_strv_contains (see_through, G_OBJECT_TYPE_NAME (element))) {
    g_autoptr (GstPad) onward = gst_element_get_static_pad (element, GST_PAD_NAME (pad));
    gst_object_unref (element);
    element = element_beyond (onward);
  }
  return element && g_str_equal (G_OBJECT_TYPE_NAME (element), type);
}

void
cudapipe_advise_on_stock_neighbors (GstBaseTransform *element)
{
  GQuark advised = g_quark_from_static_string ("cudapipe-advised");
  const char *stock = leads_to (element->sinkpad, "GstCudaUpload") ? "cudaupload"
      : leads_to (element->srcpad, "GstCudaDownload")              ? "cudadownload"
                                                                   : NULL;

  if (!stock || g_object_get_qdata (G_OBJECT (element), advised))
    return;
  g_object_set_qdata (G_OBJECT (element), advised, element);
  GST_ELEMENT_INFO (element, CORE, FAILED, (ADVICE, stock), (ADVICE, stock));
}
