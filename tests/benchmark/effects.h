/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The effects as the benchmark sets them, and what each then does to the footage's flat patches. */
#pragma once

#include "footage.h"

typedef struct {
  const char *name;
  const char *chain;
  ColorChange change;
  int reach;                        /* in pixels, if it is more than a few */
  const GstVideoRectangle *changed; /* if set, the bytes outside it should stay as they are */
  const char *out_format;           /* if it needs a certain one */
} Effect;

/* Every built-in effect, and a user's filter. It ends with an empty one. */
extern const Effect effects[];

const Effect *effect_named (const char *name);
/* Whether the patches of a picture this high, after --shrink, are larger than the effect's reach.
 */
gboolean effect_spares_patches (const Effect *effect, int height);

/* What tone mapping to SDR does to grey patches. */
void map_pq_grey (double rgb[3]);
void map_hlg_grey (double rgb[3]);
