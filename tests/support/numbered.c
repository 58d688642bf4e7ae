/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills and checks numbered frames. */
#include "support/numbered.h"

#include "support/suite.h"

#define N_STARTS 65521 /* a prime */
#define MAX_ROW_BYTES (32768 * 8)

GstCaps *
numbered_caps (const char *format, int width, int height)
{
  return gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, format, "width", G_TYPE_INT,
      width, "height", G_TYPE_INT, height, "framerate", GST_TYPE_FRACTION, NUMBERED_FPS, 1, NULL);
}

/* Each row is a different stretch of one long run of noise. */
static const guint8 *
expected_row (guint64 number, guint plane, int y)
{
  static guint8 noise[N_STARTS + MAX_ROW_BYTES];
  static gsize made;

  if (g_once_init_enter (&made)) {
    guint32 state = 1;
    for (gsize i = 0; i < sizeof noise; i++)
      noise[i] = (state = state * 1664525 + 1013904223) >> 24;
    g_once_init_leave (&made, TRUE);
  }
  return noise + (number * 7919 + plane * 21001 + (guint64) y * 263) % N_STARTS;
}

static void
map_frame (GstVideoFrame *frame, GstBuffer *buffer, const GstCaps *caps, GstMapFlags access)
{
  GstVideoInfo info;

  if (!gst_video_info_from_caps (&info, caps) ||
      !gst_video_frame_map (frame, &info, buffer, access | GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    fail ("cannot map a frame of %s", gst_caps_to_string (caps));
    abort ();
  }
}

static gsize
row_bytes (const GstVideoFrame *frame, guint plane)
{
  return (gsize) GST_VIDEO_FRAME_COMP_WIDTH (frame, plane) *
      GST_VIDEO_FRAME_COMP_PSTRIDE (frame, plane);
}

static guint8 *
row_of (const GstVideoFrame *frame, guint plane, int y)
{
  return (guint8 *) frame->data[plane] + (gssize) y * frame->info.stride[plane];
}

void
fill_numbered (GstBuffer *buffer, const GstCaps *caps, guint64 number)
{
  GstVideoFrame frame;

  map_frame (&frame, buffer, caps, GST_MAP_WRITE);
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES (&frame); plane++) {
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, plane); y++)
      memcpy (
          row_of (&frame, plane, y), expected_row (number, plane, y), row_bytes (&frame, plane));
  }
  gst_video_frame_unmap (&frame);
  GST_BUFFER_OFFSET (buffer) = number;
  GST_BUFFER_PTS (buffer) = number * NUMBERED_DURATION;
  GST_BUFFER_DURATION (buffer) = NUMBERED_DURATION;
}

GstBuffer *
new_numbered (const GstCaps *caps, guint64 number)
{
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info.size, NULL);
  fill_numbered (buffer, caps, number);
  return buffer;
}

/* Gives `length` if there is none. */
static gsize
find_difference (const guint8 *got, const guint8 *expected, gsize length, guint mask)
{
  gsize x = 0;

  if (mask == 0 && memcmp (got, expected, length) == 0)
    return length;
  while (x < length && got[x] == (expected[x] ^ mask))
    x++;
  return x;
}

/* gst-check writes to a file for each assertion that passes, so loops here only ever call fail. */
guint
assert_numbered_masked (GstBuffer *buffer, const GstCaps *caps, guint64 number, guint max_mask)
{
  GstVideoFrame frame;

  if (!buffer || GST_BUFFER_OFFSET (buffer) != number)
    fail ("expected frame %lu, but got %ld", number, buffer ? GST_BUFFER_OFFSET (buffer) : -1UL);
  map_frame (&frame, buffer, caps, GST_MAP_READ);
  guint mask = MIN ((guint) (*row_of (&frame, 0, 0) ^ *expected_row (number, 0, 0)), max_mask);

  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES (&frame); plane++) {
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, plane); y++) {
      const guint8 *got = row_of (&frame, plane, y), *expected = expected_row (number, plane, y);
      gsize x = find_difference (got, expected, row_bytes (&frame, plane), mask);
      if (x < row_bytes (&frame, plane))
        fail ("frame %lu, plane %u, row %d, byte %zu is %u, not %u, in %s", number, plane, y, x,
            got[x], expected[x] ^ mask, gst_caps_to_string (caps));
    }
  }
  gst_video_frame_unmap (&frame);
  return mask;
}

void
assert_numbered (GstBuffer *buffer, const GstCaps *caps, guint64 number)
{
  assert_numbered_masked (buffer, caps, number, 0);
}
