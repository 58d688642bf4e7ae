/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A few frames of noise, each with four flat patches whose colours survive any conversion, so that
 * a result can be checked in no time. */
#pragma once

#include <gst/video/video.h>

#define FOOTAGE_MOST_FRAMES 8

typedef struct {
  GstCaps *caps;
  GstVideoInfo info; /* Bayer frames are described as grey ones */
  gboolean grey_patches;
  guint n_frames;
  guint8 *frames[FOOTAGE_MOST_FRAMES];
} Footage;

/* What a pipeline does to a flat R'G'B' colour. */
typedef void (*ColorChange) (double rgb[3]);

/* What a pipeline does to the picture's geometry, besides scaling it. All zero is nothing. */
typedef struct {
  double left, right, top, bottom; /* cropped away, or if negative added, as fractions of it */
  GstVideoOrientationMethod direction;
} View;

/* The text of caps in system memory, from "FORMAT:WIDTHxHEIGHT", which more fields may follow, or
 * from such text itself. The format may be a Bayer pattern or a tensor's type. */
char *caps_from_shorthand (const char *text);
/* The same caps with a memory feature. */
char *caps_in_memory (const char *caps, const char *feature);
gboolean caps_are_grey (const char *caps);
/* With no padding but GStreamer's default. */
gsize caps_frame_bytes (const char *caps);
/* For video only. */
GstVideoInfo caps_video_info (const char *caps);

Footage *footage_new (const char *caps, guint n_frames, gboolean grey_patches);
void footage_free (Footage *footage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Footage, footage_free)

/* A new memory around a frame's bytes, which must outlive it. */
GstMemory *footage_wrap (const Footage *footage, guint index);

/* NULL if `buffer` shows the frame whose index is its offset, and else what is wrong. A frame of
 * the same format and size, with no `change`, must have the same bytes. */
char *footage_compare (
    const Footage *footage, GstBuffer *buffer, GstCaps *caps, ColorChange change, const View *view);
/* NULL if `buffer`, which has the footage's caps, has its frame's bytes outside `changed`. */
char *footage_compare_outside (
    const Footage *footage, GstBuffer *buffer, const GstVideoRectangle *changed);
/* A ColorChange for effects, such as a blur, that change only the noise. */
void keep_flat_colors (double rgb[3]);

static inline int
plane_rows (const GstVideoInfo *info, guint plane)
{
  int components[GST_VIDEO_MAX_COMPONENTS];

  gst_video_format_info_component (info->finfo, plane, components);
  return GST_VIDEO_INFO_COMP_HEIGHT (info, components[0]);
}
