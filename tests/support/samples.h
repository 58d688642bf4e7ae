/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects what comes out of a pipeline: the frames, if it ends in TO_SAMPLES, and the notices. */
#pragma once

#include "support/playback.h"

#define TO_SAMPLES "appsink name=sink sync=false"

/* A GBytes for each frame: the samples of its three 8-bit colour components, one component after
 * another, with no padding. */
GPtrArray *play_for_samples (Playback *playback);

/* The samples of each frame differ by no more than this on average. */
void assert_similar_samples (GPtrArray *got, GPtrArray *expected, double tolerance);

/* Before playing. The array belongs to the pipeline, and gains the text of each INFO message
 * from the element of that name. */
GPtrArray *collect_notices (Playback *playback, const char *name);
