/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta that says which frame is in each row of a batch. */
#include "elements/batch/batch.h"

#include <cudapipe/meta.h>

typedef struct {
  GstMeta meta;
  GPtrArray *rows; /* of GstSample; it never changes, so copies share it */
} RowsMeta;

static gboolean
init_meta (GstMeta *meta, gpointer rows, GstBuffer *buffer)
{
  ((RowsMeta *) meta)->rows = g_ptr_array_ref (rows);
  return TRUE;
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_ptr_array_unref (((RowsMeta *) meta)->rows);
}

static gboolean
copy_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  return gst_buffer_add_meta (to, meta->info, ((RowsMeta *) meta)->rows) != NULL;
}

static const GstMetaInfo *
get_info (void)
{
  static const char *no_tags[] = { NULL };
  static const GstMetaInfo *info;

  if (g_once_init_enter (&info))
    g_once_init_leave (&info,
        gst_meta_register (gst_meta_api_type_register ("CudapipeRowsMetaAPI", no_tags),
            "CudapipeRowsMeta", sizeof (RowsMeta), init_meta, free_meta, copy_meta));
  return info;
}

static GstSample *
describe_row (const CudapipeArrival *arrival)
{
  const GstVideoRectangle *source = &arrival->request.placement.source,
                          *target = &arrival->request.placement.target;
  double scale_x = (double) target->w / source->w, scale_y = (double) target->h / source->h;

  return gst_sample_new (arrival->buffer, arrival->caps, &arrival->segment,
      gst_structure_new ("cudapipe-row", "pad", G_TYPE_UINT, arrival->pad, "arrival", G_TYPE_INT64,
          arrival->arrival, "scale-x", G_TYPE_DOUBLE, scale_x, "scale-y", G_TYPE_DOUBLE, scale_y,
          "pad-x", G_TYPE_DOUBLE, target->x - source->x * scale_x, "pad-y", G_TYPE_DOUBLE,
          target->y - source->y * scale_y, NULL));
}

void
cudapipe_batch_add_meta (GstBuffer *buffer, const GPtrArray *arrivals)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);

  for (guint i = 0; i < arrivals->len; i++)
    g_ptr_array_add (rows, describe_row (arrivals->pdata[i]));
  gst_buffer_add_meta (buffer, get_info (), rows);
}

guint
cudapipe_buffer_get_n_rows (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), 0);

  const RowsMeta *meta = (RowsMeta *) gst_buffer_get_meta (buffer, get_info ()->api);
  return meta ? meta->rows->len : 0;
}

GstSample *
cudapipe_buffer_get_row (GstBuffer *buffer, guint row)
{
  if (row >= cudapipe_buffer_get_n_rows (buffer))
    return NULL;
  return gst_sample_ref (
      ((RowsMeta *) gst_buffer_get_meta (buffer, get_info ()->api))->rows->pdata[row]);
}
