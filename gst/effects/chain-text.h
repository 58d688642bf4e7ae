/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splits "blur, sigma=2; lut3d, file=look.cube". GstStructure's parser would refuse some file
 * names, and would guess the types of values. */
#pragma once

#include <glib.h>

#define CUDAPIPE_MAX_CHAIN_TEXT_SIZE 65536

typedef struct {
  char *effect;
  GPtrArray *keys, *values; /* strings, in pairs */
} CudapipeStepText;

/* An array of CudapipeStepText pointers, which frees them. */
GPtrArray *cudapipe_chain_text_split (const char *text, GError **error);

/* Removes the first setting with this key and returns its value, or NULL. */
char *cudapipe_step_text_take (CudapipeStepText *step, const char *key);
