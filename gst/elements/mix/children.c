/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudamix's GstChildProxy children: its pads, as with the stock compositor, and then its effects.
 */
#include "elements/mix/mix.h"

static GstChildProxyInterface effects;

static guint
get_children_count (GstChildProxy *proxy)
{
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (CUDAPIPE_MIX (proxy));

  return pads->len + effects.get_children_count (proxy);
}

static GObject *
get_child_by_index (GstChildProxy *proxy, guint index)
{
  g_autoptr (GPtrArray) pads = cudapipe_mix_list_pads (CUDAPIPE_MIX (proxy));

  return index < pads->len ? gst_object_ref (pads->pdata[index])
                           : effects.get_child_by_index (proxy, index - pads->len);
}

/* A pad that has yet to be requested must not be reported as a missing effect. */
static GObject *
get_child_by_name (GstChildProxy *proxy, const char *name)
{
  if (g_str_has_prefix (name, "sink_"))
    return (GObject *) gst_element_get_static_pad (GST_ELEMENT (proxy), name);
  return effects.get_child_by_name (proxy, name);
}

void
cudapipe_mix_child_proxy_init (gpointer interface, gpointer unused)
{
  GstChildProxyInterface *proxy = interface;

  cudapipe_chain_editor_child_proxy_init (&effects, NULL);
  proxy->get_children_count = get_children_count;
  proxy->get_child_by_index = get_child_by_index;
  proxy->get_child_by_name = get_child_by_name;
}
