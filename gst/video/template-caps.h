/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of pad templates. */
#pragma once

#include "video/layout.h"

/* All frames of these media in the memory of one caps feature, or in system memory if that is NULL.
 * Alternate fields come last. */
GstCaps *cudapipe_template_caps (CudapipeMedia media, const char *feature);
