/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The source pad's thread, which pushes each frame the moment its copy is complete, and events in
 * their place between the frames. */
#pragma once

#include "stage/element.h"

typedef struct CudapipeOutbox CudapipeOutbox;

CudapipeOutbox *cudapipe_outbox_new (CudapipeElement *element);
void cudapipe_outbox_free (CudapipeOutbox *outbox);

gboolean cudapipe_outbox_start (CudapipeOutbox *outbox);
/* Wakes every wait and tells the thread to end. Deactivate the pads next, which frees it from a
 * blocking probe, and then join it with gst_pad_stop_task. */
void cudapipe_outbox_stop (CudapipeOutbox *outbox);

/* Sleeps while too many frames are in flight. Unless this gives OK, the next frame is not wanted.
 */
GstFlowReturn cudapipe_outbox_wait_for_room (CudapipeOutbox *outbox);
/* Takes a buffer, which is ready at `mark`, or an event. Gives what downstream said last. */
GstFlowReturn cudapipe_outbox_add (CudapipeOutbox *outbox, GstMiniObject *item, CudapipeMark *mark);
/* Sleeps until everything has been pushed. Gives a refusal that upstream has not been told of. */
GstFlowReturn cudapipe_outbox_drain (CudapipeOutbox *outbox);

/* Downstream may take frames again, after a relink or a new segment. */
void cudapipe_outbox_forget_refusal (CudapipeOutbox *outbox);

/* Neither waits for the GPU. */
void cudapipe_outbox_flush_start (CudapipeOutbox *outbox);
void cudapipe_outbox_flush_stop (CudapipeOutbox *outbox);
