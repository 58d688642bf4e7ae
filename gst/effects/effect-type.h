/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GTypes of effects' child objects. Any thread may call. */
#pragma once

#include "effects/kernel.h"

/* Its properties have the ids 1 to params->len. It changes only while it has no instances. */
typedef struct {
  GstObjectClass parent_class;

  GPtrArray *params; /* of CudapipeParam */
  char *signature;   /* all that the properties show */
  guint n_instances;
} CudapipeEffectClass;

/* A floating object whose type derives from `base`, and has a property for each of the kernel's
 * parameters. `base` has the class above, and its subtypes inherit its property functions. */
GstObject *cudapipe_effect_type_instantiate (
    GType base, const CudapipeKernel *kernel, const char *name);
/* Each instance calls this as it is finalised, after its last use of the class. */
void cudapipe_effect_type_release (GObject *instance);

gboolean cudapipe_effect_type_fits (const CudapipeEffectClass *class, const CudapipeKernel *kernel);
