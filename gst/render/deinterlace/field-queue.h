/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a stream's buffers apart into fields in the order of time, and holds each field until the
 * two after it have come. It needs no GPU. */
#pragma once

#include "deinterlace/abi.h"
#include "render/request.h"

typedef struct CudapipeFieldQueue CudapipeFieldQueue;

/* What the fields of one buffer share. */
typedef struct {
  GstBuffer *buffer;
  GstBuffer *usable; /* the same, until the caller replaces it with a copy that kernels can read */
} CudapipeHeldBuffer;

typedef struct {
  CudapipeHeldBuffer *held;
  CudapipeParity parity;   /* NONE for a buffer that should say which field it is, and does not */
  gboolean is_progressive; /* its frame needs no deinterlacing */
  gboolean starts_buffer, starts_frame;
  GstClockTime pts, duration;             /* these are the field's own */
  GstClockTime frame_pts, frame_duration; /* and these those of the frame that it starts */
} CudapipeTimedField;

/* NULL where the stream has no such field. */
typedef struct {
  const CudapipeTimedField *fields[CUDAPIPE_WINDOW_FIELDS];
} CudapipeFieldWindow;

CudapipeFieldQueue *cudapipe_field_queue_new (void);
void cudapipe_field_queue_free (CudapipeFieldQueue *queue);
/* Drops the fields that wait, and forgets those that have been taken. */
void cudapipe_field_queue_clear (CudapipeFieldQueue *queue);

/* Takes the buffer. With `force`, even a frame that is flagged as progressive has two fields. */
void cudapipe_field_queue_add (CudapipeFieldQueue *queue, GstBuffer *buffer,
    const GstVideoInfo *info, gboolean force, gboolean backwards);

/* Gives the next field in the middle of its window, which is valid until the queue is next used.
 * FALSE if there is none, or if its window is not full yet and `wait` is set. */
gboolean cudapipe_field_queue_take (
    CudapipeFieldQueue *queue, gboolean wait, CudapipeFieldWindow *window);
