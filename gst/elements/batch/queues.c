/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when a batch leaves and which frames it has. It goes by arrival, since different cameras
 * share no timestamps. */
#include "elements/batch/batch.h"

/* The most frames that a live source may have waiting, which bounds its memory when max-age does
 * not. */
#define MAX_LIVE_FRAMES 64
/* A step in a source's timestamps counts for at most max-age over this, so a jump loses little. */
#define FEWEST_STEPS 4
/* Longer waits are cut to this many microseconds, so that no deadline overflows. */
#define LONGEST_WAIT (365 * G_TIME_SPAN_DAY)

void
cudapipe_arrival_free (CudapipeArrival *arrival)
{
  gst_clear_buffer (&arrival->buffer);
  gst_clear_caps (&arrival->caps);
  g_free (arrival);
}

/* Dropping a buffer may run anyone's code, so that waits until the lock has been released. */
static GPtrArray *
new_dropped (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_arrival_free);
}

static void
drop_oldest (CudapipeBatchPad *pad, GPtrArray *dropped)
{
  g_ptr_array_add (dropped, g_queue_pop_head (&pad->queue));
  pad->n_dropped++;
}

static gint64
first_arrival (CudapipeBatchPad *pad)
{
  const CudapipeArrival *first = g_queue_peek_head (&pad->queue);

  return first ? first->arrival : G_MAXINT64;
}

/* Gives how much video the source has sent, with this frame. */
static GstClockTime
count_video (const CudapipeBatch *self, CudapipeBatchPad *pad, GstClockTime pts)
{
  if (!GST_CLOCK_TIME_IS_VALID (pts))
    return pad->video_sent;
  if (pts > pad->last_pts)
    pad->video_sent += MIN (pts - pad->last_pts, self->max_age / FEWEST_STEPS);
  pad->last_pts = pts;
  return pad->video_sent;
}

/* A source that catches up sends seconds of video at once. Those frames are old when they come. */
static gboolean
has_backlog (const CudapipeBatch *self, CudapipeBatchPad *pad)
{
  const CudapipeArrival *first = g_queue_peek_head (&pad->queue);

  return pad->queue.length > MAX_LIVE_FRAMES ||
      (first && self->max_age && pad->video_sent - first->video_sent > self->max_age);
}

static void
drop_stale (const CudapipeBatch *self, CudapipeBatchPad *pad, gint64 now, GPtrArray *dropped)
{
  gint64 oldest = self->max_age ? now - (gint64) (self->max_age / GST_USECOND) : G_MININT64;

  while (pad->is_live && (has_backlog (self, pad) || first_arrival (pad) < oldest))
    drop_oldest (pad, dropped);
}

/* A source that is not live may queue its share of a batch, so that a few files can fill one while
 * downstream is busy. */
static gboolean
is_full (const CudapipeBatch *self, const CudapipeBatchPad *pad)
{
  guint share = (self->tensor.n_rows - 1) / MAX (self->pads.length, 1) + 1;

  return !pad->is_live && pad->queue.length >= MAX (share, 2);
}

GstFlowReturn
cudapipe_batch_enqueue (CudapipeBatch *self, CudapipeBatchPad *pad, CudapipeArrival *arrival)
{
  g_autoptr (GPtrArray) dropped = new_dropped ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->flow == GST_FLOW_OK && !pad->is_flushing && is_full (self, pad))
    g_cond_wait (&self->has_room, &self->lock);
  if (pad->is_flushing || self->flow != GST_FLOW_OK) {
    g_ptr_array_add (dropped, arrival);
    return pad->is_flushing ? GST_FLOW_FLUSHING : self->flow;
  }

  arrival->arrival = g_get_monotonic_time ();
  arrival->video_sent = count_video (self, pad, GST_BUFFER_PTS (arrival->buffer));
  g_queue_push_tail (&pad->queue, arrival);
  pad->n_received++;
  pad->is_silent = FALSE;
  drop_stale (self, pad, arrival->arrival, dropped);
  g_cond_signal (&self->has_frames);
  return GST_FLOW_OK;
}

void
cudapipe_batch_set_flushing (CudapipeBatch *self, CudapipeBatchPad *pad, gboolean flushing)
{
  g_autoptr (GPtrArray) dropped = new_dropped ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  pad->is_flushing = flushing;
  pad->has_ended = FALSE;
  while (pad->queue.length)
    drop_oldest (pad, dropped);
  g_cond_broadcast (&self->has_room);
  g_cond_signal (&self->has_frames);
}

void
cudapipe_batch_set_ended (CudapipeBatch *self, CudapipeBatchPad *pad, gboolean ended)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  /* A flush or a stop can overtake an EOS that the pad has already let in. */
  pad->has_ended = ended && !pad->is_flushing;
  g_cond_signal (&self->has_frames);
}

void
cudapipe_batch_set_flow (CudapipeBatch *self, GstFlowReturn flow)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->flow = flow;
  g_cond_broadcast (&self->has_room);
  g_cond_signal (&self->has_frames);
}

static gboolean
is_awaited (CudapipeBatchPad *pad)
{
  return !pad->queue.length && !pad->is_silent && !pad->is_flushing && !pad->has_ended &&
      gst_pad_is_linked (GST_PAD (pad));
}

typedef struct {
  guint n_frames, n_awaited, n_ended;
  gint64 first_arrival;
  gboolean is_live;
} Survey;

static Survey
survey_pads (const CudapipeBatch *self, gint64 now, GPtrArray *dropped)
{
  Survey survey = { .first_arrival = G_MAXINT64 };

  for (const GList *link = self->pads.head; link; link = link->next) {
    CudapipeBatchPad *pad = link->data;

    drop_stale (self, pad, now, dropped);
    survey.n_frames += pad->queue.length;
    survey.n_awaited += is_awaited (pad);
    survey.n_ended += pad->has_ended;
    survey.first_arrival = MIN (survey.first_arrival, first_arrival (pad));
    survey.is_live |= pad->is_live && !pad->has_ended;
  }
  return survey;
}

/* One frame from each source in turn. The next batch goes on where this one stopped. */
static void
take_turns (CudapipeBatch *self, guint n_frames, GPtrArray *arrivals)
{
  while (arrivals->len < MIN (n_frames, self->tensor.n_rows)) {
    CudapipeBatchPad *pad = g_queue_peek_head (&self->pads);

    g_queue_push_tail_link (&self->pads, g_queue_pop_head_link (&self->pads));
    if (pad->queue.length)
      g_ptr_array_add (arrivals, g_queue_pop_head (&pad->queue));
  }
  g_cond_broadcast (&self->has_room);
}

static void
give_up_waiting (CudapipeBatch *self)
{
  for (const GList *link = self->pads.head; link; link = link->next) {
    CudapipeBatchPad *pad = link->data;

    pad->is_silent |= is_awaited (pad);
  }
}

/* How long a batch waits for more sources, in microseconds. With live sources it is at most half of
 * max-age, or the wait itself would make frames too old. */
static gint64
longest_wait (const CudapipeBatch *self, gboolean is_live)
{
  GstClockTime wait =
      is_live && self->max_age ? MIN (self->max_wait, self->max_age / 2) : self->max_wait;

  return MIN (wait / GST_USECOND, LONGEST_WAIT);
}

GstFlowReturn
cudapipe_batch_collect (CudapipeBatch *self, GPtrArray *arrivals, gboolean *is_live)
{
  g_autoptr (GPtrArray) dropped = new_dropped ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->flow == GST_FLOW_OK && !dropped->len) {
    gint64 now = g_get_monotonic_time ();
    Survey survey = survey_pads (self, now, dropped);

    *is_live = survey.is_live;
    if (!survey.n_frames) {
      if (survey.n_ended && survey.n_ended == self->pads.length)
        return GST_FLOW_EOS;
      if (!dropped->len)
        g_cond_wait (&self->has_frames, &self->lock);
      continue;
    }
    if (survey.n_awaited && survey.n_frames < self->tensor.n_rows) {
      gint64 deadline = survey.first_arrival + longest_wait (self, survey.is_live);

      if (now < deadline) {
        g_cond_wait_until (&self->has_frames, &self->lock, deadline);
        continue;
      }
      give_up_waiting (self);
    }
    take_turns (self, survey.n_frames, arrivals);
    break;
  }
  return self->flow;
}
