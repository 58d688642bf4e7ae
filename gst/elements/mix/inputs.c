/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/mix/inputs.h"

typedef struct {
  GList *pads;    /* each with a reference */
  guint32 cookie; /* it never changes */
} Inputs;

static void
free_inputs (gpointer data)
{
  Inputs *inputs = data;

  g_list_free_full (inputs->pads, gst_object_unref);
  g_free (inputs);
}

static gboolean
add_input (GstElement *mix, GstPad *pad, gpointer data)
{
  Inputs *inputs = data;

  inputs->pads = g_list_append (inputs->pads, gst_object_ref (pad));
  return TRUE;
}

GstIterator *
cudapipe_mix_iterate_inputs (GstPad *source, GstObject *mix)
{
  g_autoptr (GObject) owner = g_object_new (G_TYPE_OBJECT, NULL);
  Inputs *inputs = g_new0 (Inputs, 1);

  g_object_set_data_full (owner, "inputs", inputs, free_inputs);
  if (mix)
    gst_element_foreach_sink_pad (GST_ELEMENT (mix), add_input, inputs);
  return gst_iterator_new_list (GST_TYPE_PAD, NULL, &inputs->cookie, &inputs->pads, owner, NULL);
}

static gboolean
set_active (GstElement *mix, GstPad *pad, gpointer active)
{
  gst_pad_set_active (pad, GPOINTER_TO_INT (active));
  return TRUE;
}

void
cudapipe_mix_set_inputs_active (GstElement *mix, gboolean active)
{
  gst_element_foreach_sink_pad (mix, set_active, GINT_TO_POINTER (active));
}
