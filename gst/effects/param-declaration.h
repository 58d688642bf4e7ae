/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a declaration that makes a property: "= DEFAULT [RANGE] documentation". */
#pragma once

#include "effects/declarations.h"

/* `member` is the name in Params, and `text` is what follows it. `array_length` is 0 unless it is
 * an array. */
CudapipeParam *cudapipe_param_declare (CudapipeParamType type, const char *member,
    guint array_length, const char *text, const CudapipePlace *place, GError **error);
