/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The images that a kernel declares for itself with //!buffer: their options, and their sizes. */
#pragma once

#include <glib.h>

#define CUDAPIPE_MAX_BUFFERS 16
#define CUDAPIPE_MAX_BUFFER_SIDE 8192
#define CUDAPIPE_MAX_BUFFER_SCALE 4

typedef struct {
  guint n, d;
} CudapipeRatio;

typedef struct {
  CudapipeRatio scale; /* of the effect's input, unless it has a size */
  guint width, height; /* 0 if it has none */
  gboolean keep;
  gboolean has_function; /* one of its name fills it, in a stage before the entry point */
  guint n_reads;         /* about how often that function reads the input */
  char *place;           /* of its declaration, as FILE:LINE */
} CudapipeBuffer;

/* Reads N/D, or a number such as 2 or 0.25, from 1/1024 to `limit`. */
gboolean cudapipe_ratio_parse (
    const char *what, const char *text, guint limit, CudapipeRatio *ratio, GError **error);

/* `text` is what follows the buffer's name. */
gboolean cudapipe_buffer_parse_options (CudapipeBuffer *buffer, const char *text, GError **error);

/* Takes the size of the effect's input to the buffer's. With `two_fields`, each field gets a buffer
 * of its own, and the two lie line by line. */
void cudapipe_buffer_find_size (
    const CudapipeBuffer *buffer, gboolean two_fields, int *width, int *height);
