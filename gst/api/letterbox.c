/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "api/letterbox.h"

#include <cudapipe/meta.h>

#define LETTERBOX_META "CudapipeLetterboxMeta"

void
cudapipe_register_letterbox_meta (void)
{
  static const char *no_tags[] = { NULL };
  static const GstMetaInfo *info;

  if (g_once_init_enter (&info))
    g_once_init_leave (&info, gst_meta_register_custom (LETTERBOX_META, no_tags, NULL, NULL, NULL));
}

void
cudapipe_add_letterbox_meta (
    GstBuffer *buffer, const CudapipePlacement *placement, int in_width, int in_height)
{
  double x[2] = { 0, in_width }, y[2] = { 0, in_height };
  gboolean transposed = cudapipe_turn_of_direction (placement->direction).transposed;
  const GstVideoRectangle *source = &placement->source, *target = &placement->target;

  cudapipe_register_letterbox_meta ();
  for (int corner = 0; corner < 2; corner++)
    cudapipe_placement_point_to_output (placement, &x[corner], &y[corner]);
  gst_structure_set (
      gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, LETTERBOX_META)),
      "scale-x", G_TYPE_DOUBLE, (double) target->w / (transposed ? source->h : source->w),
      "scale-y", G_TYPE_DOUBLE, (double) target->h / (transposed ? source->w : source->h), "pad-x",
      G_TYPE_DOUBLE, MIN (x[0], x[1]), "pad-y", G_TYPE_DOUBLE, MIN (y[0], y[1]), NULL);
}

gboolean
cudapipe_buffer_get_letterbox (
    GstBuffer *buffer, double *scale_x, double *scale_y, double *pad_x, double *pad_y)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && scale_x && scale_y && pad_x && pad_y, FALSE);

  cudapipe_register_letterbox_meta ();
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, LETTERBOX_META);
  return meta &&
      gst_structure_get (gst_custom_meta_get_structure (meta), "scale-x", G_TYPE_DOUBLE, scale_x,
          "scale-y", G_TYPE_DOUBLE, scale_y, "pad-x", G_TYPE_DOUBLE, pad_x, "pad-y", G_TYPE_DOUBLE,
          pad_y, NULL);
}
