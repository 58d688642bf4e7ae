/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers the elements, under our own names and the two that the stock plugin has too. */
#include "elements/elements.h"

#include <cudapipe/cudapipe.h>

/* A type remembers only one factory, so a second name needs a subclass. */
static GType
alias_of (GType type)
{
  g_autofree char *name = g_strconcat (g_type_name (type), "Alias", NULL);
  GType alias = g_type_from_name (name);
  GTypeQuery sizes;

  if (alias)
    return alias;
  g_type_query (type, &sizes);
  return g_type_register_static_simple (
      type, name, sizes.class_size, NULL, sizes.instance_size, NULL, 0);
}

/* Calls no CUDA, so that the elements can be inspected on any machine. */
gboolean
cudapipe_register_elements (GstPlugin *plugin)
{
  GType upload = cudapipe_upload_get_type (), download = cudapipe_download_get_type ();

  return gst_element_register (plugin, "cudapipeupload", GST_RANK_NONE, upload) &&
      gst_element_register (plugin, "cudaprocess", GST_RANK_NONE, cudapipe_process_get_type ()) &&
      gst_element_register (plugin, "cudamix", GST_RANK_NONE, cudapipe_mix_get_type ()) &&
      gst_element_register (plugin, "cudapipedownload", GST_RANK_NONE, download) &&
      gst_element_register (plugin, "cudabatch", GST_RANK_NONE, cudapipe_batch_get_type ()) &&
      gst_element_register (plugin, "cudaupload", GST_RANK_NONE, alias_of (upload)) &&
      gst_element_register (plugin, "cudadownload", GST_RANK_NONE, alias_of (download));
}
