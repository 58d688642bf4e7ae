/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One bus error for one cause. */
#include "stage/stage.h"

#define FAULT_TOLD "cudapipe-fault-told"

static void
post_error (CudapipeStage *stage, const GError *error)
{
  GQuark domain = GST_RESOURCE_ERROR;
  int code = GST_RESOURCE_ERROR_FAILED;

  if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE)) {
    code = GST_RESOURCE_ERROR_NOT_FOUND;
  } else if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_NO_MEMORY)) {
    code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
  } else if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_FRAME)) {
    domain = GST_STREAM_ERROR;
    code = GST_STREAM_ERROR_FORMAT;
  } else if (!g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_DRIVER)) {
    code = GST_RESOURCE_ERROR_SETTINGS;
  }
  gst_element_message_full (stage->element, GST_MESSAGE_ERROR, domain, code,
      g_utf8_make_valid (error->message, -1), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

static GstObject *
get_pipeline (CudapipeStage *stage)
{
  GstObject *top = gst_object_ref (stage->element);

  for (GstObject *parent; (parent = gst_object_get_parent (top)); top = parent)
    gst_object_unref (top);
  return top;
}

/* A fault fails every element at once, so the first in each pipeline speaks for all. The others
 * wait for it, or their flow errors could reach the bus ahead of the cause. */
static void
post_fault (CudapipeStage *stage, const GError *error)
{
  static GRecMutex posting;
  g_autoptr (GstObject) pipeline = get_pipeline (stage);
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&posting);

  if (g_object_replace_data (G_OBJECT (pipeline), FAULT_TOLD, NULL, stage, NULL, NULL))
    post_error (stage, error);
}

void
cudapipe_stage_fail (CudapipeStage *stage, const GError *error)
{
  gboolean is_first = g_atomic_int_compare_and_exchange (&stage->failed, FALSE, TRUE);

  if (g_error_matches (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_DRIVER) &&
      cudapipe_driver_has_faulted ())
    post_fault (stage, error);
  else if (is_first)
    post_error (stage, error);
}

void
cudapipe_stage_forget_failure (CudapipeStage *stage)
{
  g_autoptr (GstObject) pipeline = get_pipeline (stage);

  g_atomic_int_set (&stage->failed, FALSE);
  g_object_set_data (G_OBJECT (pipeline), FAULT_TOLD, NULL);
}
