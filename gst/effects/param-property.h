/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A parameter as a GObject property. */
#pragma once

#include "effects/param.h"

/* `owner` is the name of the class, which an enum's type is named after. The result points into
 * `param`, and must never be freed. */
GParamSpec *cudapipe_param_make_spec (const CudapipeParam *param, const char *owner);
/* Makes it describe another parameter of the same name and type. Nothing may be using it. */
void cudapipe_param_update_spec (const CudapipeParam *param, GParamSpec *spec);

/* `from` has passed the GParamSpec's own checks. Loads a file. */
gboolean cudapipe_value_from_property (
    const CudapipeParam *param, const GValue *from, CudapipeValue *to, GError **error);
void cudapipe_value_to_property (const CudapipeParam *param, const CudapipeValue *from, GValue *to);
