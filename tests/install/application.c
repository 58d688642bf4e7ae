/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application of the installed library. It prints the device that it gave to cudaprocess. */
#include <cudapipe/cudapipe.h>

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (&argc, &argv);
  cudapipe_register_elements (NULL);

  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("cudaprocess", NULL));
  g_autoptr (CudapipeContext) given = cudapipe_context_get_for_device (1, &error);
  if (!given)
    g_error ("%s", error->message);
  cudapipe_context_give_to (given, element);
  gst_element_set_state (element, GST_STATE_READY);

  g_autoptr (CudapipeContext) used = cudapipe_context_get_for_element (element, &error);
  if (!used)
    g_error ("%s", error->message);
  g_print ("device %d\n", cudapipe_context_get_device_id (used));
  gst_element_set_state (element, GST_STATE_NULL);
  return 0;
}
