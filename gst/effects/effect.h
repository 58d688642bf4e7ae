/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The child object that holds an effect's values as properties. Kernels with the same parameters
 * share a subtype. Any thread may call. */
#pragma once

#include "effects/kernel.h"

/* With the default values. A default file is not loaded until cudapipe_effect_check. */
GstObject *cudapipe_effect_new (CudapipeKernel *kernel, const char *name);
gboolean cudapipe_effect_fits (GstObject *effect, CudapipeKernel *kernel);

/* Copies, by name, the control bindings of `old` and the values that were set on it. */
void cudapipe_effect_inherit (GstObject *effect, GstObject *old);

/* Gives `value` the table that the effect holds for the same file, if it has one. */
void cudapipe_effect_share_table (GstObject *effect, CudapipeValue *value, CudapipeParamType type);

/* Applies the chain's text. `values` maps property names to CudapipeValue. A value that earlier
 * text set, and this does not, returns to its default. One that was set as a property is replaced
 * only with `override`. */
void cudapipe_effect_assign (GstObject *effect, GHashTable *values, gboolean override);

/* Loads the default files, and reports a value that was refused and has not been set since. */
gboolean cudapipe_effect_check (GstObject *effect, GError **error);

/* Call at intervals, on one thread, while the effect is live. It reads the images and tables that
 * have been saved anew, and says whether there were any. A broken one is a warning. */
gboolean cudapipe_effect_reload_files (GstObject *effect);

/* While an effect is live, a refused value is a warning from its parent. And frames do not yet get
 * what cudapipe_effect_assign changes, since that comes with a chain that may not compile. Each
 * call of this function commits those changes, so that frames get them. */
void cudapipe_effect_set_live (GstObject *effect, gboolean live);
/* Undoes the changes that have not been committed. */
void cudapipe_effect_revert (GstObject *effect);

/* As cudapipe_link_snapshot, for a kernel that the effect fits. */
void cudapipe_effect_snapshot (
    GstObject *effect, const CudapipeKernel *kernel, guint8 *params, CudapipeTable **tables);
