/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns short texts into bitmaps with Pango, and keeps the recent ones. One thread at a time may
 * use a labeller. */
#pragma once

#include "render/graphics/bitmap.h"

/* Longer texts are cut. */
#define CUDAPIPE_MAX_LABEL_CHARACTERS 64
#define CUDAPIPE_MAX_LABEL_SIZE 256

typedef struct CudapipeLabeller CudapipeLabeller;

/* FALSE in a build without Pango. */
gboolean cudapipe_labels_are_available (void);

CudapipeLabeller *cudapipe_labeller_new (void);
void cudapipe_labeller_free (CudapipeLabeller *labeller);

/* One line of white text on nothing, with a margin at both ends, in a font of `size` pixels. The
 * text is never markup. The bitmap is valid until the next call. It is NULL if the text is empty,
 * and without Pango. */
CudapipeBitmap *cudapipe_labeller_render (CudapipeLabeller *labeller, const char *text, int size);
