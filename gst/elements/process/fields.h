/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way of buffers through a cudaprocess that deinterlaces. They wait in a queue, and each field
 * that becomes a frame then goes through the base class as a buffer otherwise does, so that it gets
 * the property values and the caps of its own time. */
#pragma once

#include "elements/process/process.h"

/* GstBaseTransform's two virtual methods. */
GstFlowReturn cudapipe_process_submit (
    GstBaseTransform *transform, gboolean is_discont, GstBuffer *buffer);
GstFlowReturn cudapipe_process_generate (GstBaseTransform *transform, GstBuffer **out);

/* Decides from the new caps whether, and at what rate, frames are deinterlaced. */
void cudapipe_process_configure_fields (CudapipeProcess *self);

/* Before the event is handled: pushes the frames that must not come after it. */
void cudapipe_process_flush_fields_for (CudapipeProcess *self, GstEvent *event);
/* Pushes every frame that waits, and lets go of upstream's buffers. */
GstFlowReturn cudapipe_process_drain_fields (CudapipeProcess *self);

/* Gives an output its field's times, and the flags and metas of a progressive frame. */
void cudapipe_process_stamp_field (const CudapipeProcess *self, GstBuffer *out);
