/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames whose every byte follows from their number, so that a stale, torn or misplaced one shows.
 * They cost one memcpy to make and one memcmp to check. For formats with whole bytes a pixel. */
#pragma once

#include <gst/video/video.h>

#define NUMBERED_FPS 100
#define NUMBERED_DURATION (GST_SECOND / NUMBERED_FPS)

GstCaps *numbered_caps (const char *format, int width, int height);

/* These also put the number in the buffer's offset and timestamp. */
void fill_numbered (GstBuffer *buffer, const GstCaps *caps, guint64 number);
GstBuffer *new_numbered (const GstCaps *caps, guint64 number);

void assert_numbered (GstBuffer *buffer, const GstCaps *caps, guint64 number);
/* Also accepts a frame whose bytes were all XORed with one mask, up to `max_mask`, and gives it. */
guint assert_numbered_masked (
    GstBuffer *buffer, const GstCaps *caps, guint64 number, guint max_mask);
