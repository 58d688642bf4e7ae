/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The queue between cudadownload's two threads, which also carries downstream's answer back. */
#include "elements/transfer/outbox.h"

#include "cuda/right-of-way.h"

#define MAX_QUEUED_EVENTS 256

typedef struct {
  GstMiniObject *object;
  CudapipeMark *mark;
} Item;

struct CudapipeOutbox {
  CudapipeElement *element;
  GstPad *pad;

  GMutex lock;
  GCond work, progress;
  GQueue items;
  guint n_frames;
  guint n_clearings; /* tells the thread that the item it slept for is gone */
  gboolean pushing, flushing, stopping;
  GstFlowReturn flow;
  gboolean flow_was_told;
};

CudapipeOutbox *
cudapipe_outbox_new (CudapipeElement *element)
{
  CudapipeOutbox *outbox = g_new0 (CudapipeOutbox, 1);

  outbox->element = element;
  outbox->pad = GST_BASE_TRANSFORM_SRC_PAD (element);
  g_mutex_init (&outbox->lock);
  g_cond_init (&outbox->work);
  g_cond_init (&outbox->progress);
  return outbox;
}

void
cudapipe_outbox_free (CudapipeOutbox *outbox)
{
  g_mutex_clear (&outbox->lock);
  g_cond_clear (&outbox->work);
  g_cond_clear (&outbox->progress);
  g_free (outbox);
}

/* A frame's memory has a fence, so its pool will not hand it out while the copy goes on. */
static void
discard (CudapipeOutbox *outbox, Item *item)
{
  if (GST_IS_EVENT (item->object) && GST_EVENT_IS_STICKY (GST_EVENT (item->object)))
    gst_pad_store_sticky_event (outbox->pad, GST_EVENT (item->object));
  gst_mini_object_unref (item->object);
  cudapipe_mark_replace (&item->mark, NULL);
  g_free (item);
}

static void
clear (CudapipeOutbox *outbox)
{
  for (Item *item; (item = g_queue_pop_head (&outbox->items));)
    discard (outbox, item);
  outbox->n_frames = 0;
  outbox->n_clearings++;
  g_cond_broadcast (&outbox->progress);
}

/* An unlinked pad may be linked again at any time, and its frames are not held back for that. */
static gboolean
is_refusal (GstFlowReturn flow)
{
  return flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED;
}

/* Under the lock, which it lets go while it sleeps. NULL when there is nothing to push after all.
 */
static Item *
take_ready_item (CudapipeOutbox *outbox, GError **error)
{
  while (!outbox->stopping && g_queue_is_empty (&outbox->items))
    g_cond_wait (&outbox->work, &outbox->lock);
  if (outbox->stopping)
    return NULL;

  Item *item = g_queue_peek_head (&outbox->items);
  if (item->mark) {
    g_autoptr (CudapipeMark) mark = g_steal_pointer (&item->mark);
    guint n_clearings = outbox->n_clearings;

    g_mutex_unlock (&outbox->lock);
    cudapipe_mark_wait (mark, error);
    g_mutex_lock (&outbox->lock);
    if (n_clearings != outbox->n_clearings)
      return NULL;
  }
  outbox->n_frames -= GST_IS_BUFFER (item->object);
  outbox->pushing = TRUE;
  return g_queue_pop_head (&outbox->items);
}

static void
push_next (gpointer data)
{
  CudapipeOutbox *outbox = data;
  g_autoptr (GError) error = NULL;

  g_mutex_lock (&outbox->lock);
  g_autofree Item *item = take_ready_item (outbox, &error);
  g_mutex_unlock (&outbox->lock);
  if (!item)
    return;
  g_cond_broadcast (&outbox->progress);

  gboolean is_frame = GST_IS_BUFFER (item->object);
  GstFlowReturn flow = GST_FLOW_ERROR;
  if (error) {
    cudapipe_stage_fail (&outbox->element->stage, error);
    gst_mini_object_unref (item->object);
  } else if (is_frame) {
    flow = gst_pad_push (outbox->pad, GST_BUFFER_CAST (item->object));
  } else {
    gst_pad_push_event (outbox->pad, GST_EVENT_CAST (item->object));
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);
  outbox->pushing = FALSE;
  if (is_frame && flow != outbox->flow) {
    outbox->flow = flow;
    outbox->flow_was_told = FALSE;
  }
  if (is_refusal (outbox->flow) && is_frame)
    clear (outbox);
  else if (g_queue_is_empty (&outbox->items))
    g_cond_broadcast (&outbox->progress);
}

gboolean
cudapipe_outbox_start (CudapipeOutbox *outbox)
{
  g_mutex_lock (&outbox->lock);
  outbox->flushing = outbox->stopping = FALSE;
  outbox->flow = GST_FLOW_OK;
  g_mutex_unlock (&outbox->lock);
  return gst_pad_start_task (outbox->pad, push_next, outbox, NULL);
}

void
cudapipe_outbox_stop (CudapipeOutbox *outbox)
{
  if (GST_PAD_TASK (outbox->pad))
    gst_task_stop (GST_PAD_TASK (outbox->pad));
  g_mutex_lock (&outbox->lock);
  outbox->stopping = TRUE;
  clear (outbox);
  g_cond_signal (&outbox->work);
  g_mutex_unlock (&outbox->lock);
}

static gboolean
is_interrupted (const CudapipeOutbox *outbox)
{
  return outbox->flushing || outbox->stopping;
}

static GstFlowReturn
tell_flow (CudapipeOutbox *outbox)
{
  outbox->flow_was_told = TRUE;
  return is_interrupted (outbox) ? GST_FLOW_FLUSHING : outbox->flow;
}

GstFlowReturn
cudapipe_outbox_wait_for_room (CudapipeOutbox *outbox)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);

  while (outbox->n_frames >= CUDAPIPE_FRAMES_IN_FLIGHT) {
    CUDAPIPE_OUT_OF_TRAFFIC;
    g_cond_wait (&outbox->progress, &outbox->lock);
  }
  return is_interrupted (outbox) || is_refusal (outbox->flow) ? tell_flow (outbox) : GST_FLOW_OK;
}

GstFlowReturn
cudapipe_outbox_add (CudapipeOutbox *outbox, GstMiniObject *object, CudapipeMark *mark)
{
  Item *item = g_memdup2 (&(Item){ object, mark ? cudapipe_mark_ref (mark) : NULL }, sizeof (Item));
  gboolean is_frame = GST_IS_BUFFER (object);

  g_mutex_lock (&outbox->lock);
  while (outbox->items.length >= MAX_QUEUED_EVENTS)
    g_cond_wait (&outbox->progress, &outbox->lock);
  if (is_interrupted (outbox) || (is_frame && is_refusal (outbox->flow))) {
    discard (outbox, item);
  } else {
    g_queue_push_tail (&outbox->items, item);
    outbox->n_frames += is_frame;
  }
  GstFlowReturn flow = is_frame || is_interrupted (outbox) ? tell_flow (outbox) : GST_FLOW_OK;
  gboolean wakes = outbox->items.length == 1;
  g_mutex_unlock (&outbox->lock);

  if (wakes)
    g_cond_signal (&outbox->work);
  return flow;
}

GstFlowReturn
cudapipe_outbox_drain (CudapipeOutbox *outbox)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);

  while (!is_interrupted (outbox) && (outbox->pushing || outbox->items.length))
    g_cond_wait (&outbox->progress, &outbox->lock);
  if (is_interrupted (outbox))
    return GST_FLOW_FLUSHING;
  return outbox->flow_was_told ? GST_FLOW_OK : outbox->flow;
}

void
cudapipe_outbox_forget_refusal (CudapipeOutbox *outbox)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);

  /* An error has cost frames, so it must reach upstream. */
  if (outbox->flow >= GST_FLOW_EOS || outbox->flow_was_told)
    outbox->flow = GST_FLOW_OK;
}

void
cudapipe_outbox_flush_start (CudapipeOutbox *outbox)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);

  outbox->flushing = TRUE;
  clear (outbox);
}

void
cudapipe_outbox_flush_stop (CudapipeOutbox *outbox)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&outbox->lock);

  /* An old frame must not slip out after the flush, even one that had no flush-start. */
  clear (outbox);
  while (outbox->pushing)
    g_cond_wait (&outbox->progress, &outbox->lock);
  outbox->flushing = FALSE;
  outbox->flow = GST_FLOW_OK;
}
