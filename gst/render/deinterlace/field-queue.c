/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/deinterlace/field-queue.h"

#include "video/layout.h"

#define REACH CUDAPIPE_MIDDLE_FIELD

struct CudapipeFieldQueue {
  GArray *fields;
  guint next; /* those before it have been taken */
};

static void
clear_held (gpointer data)
{
  CudapipeHeldBuffer *held = data;

  gst_buffer_unref (held->buffer);
  gst_buffer_unref (held->usable);
}

static void
clear_field (gpointer field)
{
  g_rc_box_release_full (((CudapipeTimedField *) field)->held, clear_held);
}

CudapipeFieldQueue *
cudapipe_field_queue_new (void)
{
  CudapipeFieldQueue *queue = g_new0 (CudapipeFieldQueue, 1);

  queue->fields = g_array_new (FALSE, FALSE, sizeof (CudapipeTimedField));
  g_array_set_clear_func (queue->fields, clear_field);
  return queue;
}

void
cudapipe_field_queue_free (CudapipeFieldQueue *queue)
{
  g_array_unref (queue->fields);
  g_free (queue);
}

void
cudapipe_field_queue_clear (CudapipeFieldQueue *queue)
{
  g_array_set_size (queue->fields, 0);
  queue->next = 0;
}

/* NULL outside the queue. */
static CudapipeTimedField *
field_at (const CudapipeFieldQueue *queue, gint64 index)
{
  return index >= 0 && index < queue->fields->len
      ? &g_array_index (queue->fields, CudapipeTimedField, index)
      : NULL;
}

static CudapipeParity
opposite (CudapipeParity parity)
{
  return parity == CUDAPIPE_PARITY_TOP ? CUDAPIPE_PARITY_BOTTOM : CUDAPIPE_PARITY_TOP;
}

/* The caps outrank the buffer. A frame that claims to have no fields gets the usual order. */
static CudapipeParity
first_parity (GstBuffer *buffer, const GstVideoInfo *info, gboolean is_interlaced)
{
  GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER (info);
  gboolean top_first = GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_TFF) || !is_interlaced;

  if (order != GST_VIDEO_FIELD_ORDER_UNKNOWN &&
      !GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
    top_first = order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  return top_first ? CUDAPIPE_PARITY_TOP : CUDAPIPE_PARITY_BOTTOM;
}

static guint
count_fields (GstBuffer *buffer, const GstVideoInfo *info)
{
  if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE ||
      GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
    return 1;
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_RFF) ? 3 : 2;
}

static GstClockTime
find_duration (GstBuffer *buffer, const GstVideoInfo *info, guint n_fields)
{
  if (GST_BUFFER_DURATION_IS_VALID (buffer) || info->fps_n <= 0)
    return GST_BUFFER_DURATION (buffer);
  return gst_util_uint64_scale_int (n_fields * GST_SECOND / 2, info->fps_d, info->fps_n);
}

/* The element `interlace` gives both fields the times of their frame. */
static void
share_times (CudapipeTimedField *first, CudapipeTimedField *second)
{
  if (!GST_CLOCK_TIME_IS_VALID (first->pts) || !GST_CLOCK_TIME_IS_VALID (first->duration) ||
      first->pts != second->pts)
    return;
  first->frame_duration = first->duration;
  first->duration /= 2;
  second->pts += first->duration;
  second->duration = first->frame_duration - first->duration;
}

/* Alternate fields pair up as the caps' field order says, or else as they come. A field whose
 * partner is lost is a frame by itself. */
static void
pair_up (const CudapipeFieldQueue *queue, CudapipeTimedField *field, const GstVideoInfo *info,
    gboolean backwards)
{
  CudapipeTimedField *last = field_at (queue, (gint64) queue->fields->len - 1);
  GstVideoFieldOrder order = GST_VIDEO_INFO_FIELD_ORDER (info);
  gboolean is_top = field->parity == CUDAPIPE_PARITY_TOP;
  gboolean comes_second = (is_top != (order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST)) != backwards;
  gboolean is_known = order != GST_VIDEO_FIELD_ORDER_UNKNOWN;

  if (!GST_BUFFER_FLAG_IS_SET (field->held->buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
    field->parity = CUDAPIPE_PARITY_NONE;
  else if (last && last->starts_frame && last->parity != field->parity)
    field->starts_frame = is_known && !comes_second;
  if (GST_CLOCK_TIME_IS_VALID (field->duration) && !(is_known && comes_second))
    field->frame_duration = 2 * field->duration;
  if (last && !field->starts_frame)
    share_times (last, field);
}

void
cudapipe_field_queue_add (CudapipeFieldQueue *queue, GstBuffer *buffer, const GstVideoInfo *info,
    gboolean force, gboolean backwards)
{
  gboolean is_interlaced = cudapipe_buffer_is_interlaced (buffer, info);
  CudapipeParity first = first_parity (buffer, info, is_interlaced);
  guint n_fields = count_fields (buffer, info);
  GstClockTime pts = GST_BUFFER_PTS (buffer), duration = find_duration (buffer, info, n_fields);
  CudapipeHeldBuffer *held = g_rc_box_new (CudapipeHeldBuffer);

  *held = (CudapipeHeldBuffer){ buffer, gst_buffer_ref (buffer) };
  for (guint i = 0; i < n_fields; i++) {
    guint number = backwards ? n_fields - 1 - i : i;
    CudapipeTimedField field = { i ? g_rc_box_acquire (held) : held,
      number % 2 ? opposite (first) : first, !is_interlaced && !force, i == 0, i == 0,
      number ? GST_CLOCK_TIME_NONE : pts, GST_CLOCK_TIME_NONE, pts, duration };

    if (GST_CLOCK_TIME_IS_VALID (duration)) {
      GstClockTime start = gst_util_uint64_scale_int (duration, number, n_fields);

      field.duration = gst_util_uint64_scale_int (duration, number + 1, n_fields) - start;
      field.pts = GST_CLOCK_TIME_IS_VALID (pts) ? pts + start : pts;
    }
    if (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
      pair_up (queue, &field, info, backwards);
    g_array_append_val (queue->fields, field);
  }
}

/* Past a lost field, or a change of order, the parities are wrong. A progressive frame has both. */
static gboolean
fits (const CudapipeTimedField *field, const CudapipeTimedField *middle, int distance)
{
  return field &&
      (field->is_progressive ||
          field->parity == (distance % 2 ? opposite (middle->parity) : middle->parity));
}

gboolean
cudapipe_field_queue_take (CudapipeFieldQueue *queue, gboolean wait, CudapipeFieldWindow *window)
{
  if (queue->next > REACH) {
    g_array_remove_range (queue->fields, 0, queue->next - REACH);
    queue->next = REACH;
  }
  const CudapipeTimedField *middle = field_at (queue, queue->next);

  if (!middle || (wait && !middle->is_progressive && !field_at (queue, queue->next + REACH)))
    return FALSE;
  *window = (CudapipeFieldWindow){ .fields[CUDAPIPE_MIDDLE_FIELD] = middle };
  for (int way = -1; way <= 1; way += 2) {
    for (int distance = 1; distance <= REACH; distance++) {
      int offset = way * distance;
      const CudapipeTimedField *field = field_at (queue, (gint64) queue->next + offset);

      if (!fits (field, middle, distance))
        break;
      window->fields[CUDAPIPE_MIDDLE_FIELD + offset] = field;
    }
  }
  queue->next++;
  return TRUE;
}
