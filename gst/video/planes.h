/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places planes one after another in one allocation. */
#pragma once

#include <gst/video/video.h>

/* Fills in the offsets of `placed` and its size, from its strides. Each plane starts at a multiple
 * of `alignment`, which is a power of two. */
void cudapipe_stack_planes (GstVideoInfo *placed, guint n_planes, const int *rows, gsize alignment);
