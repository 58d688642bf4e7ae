/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A list of effects. The list and its kernels are immutable; only parameter values change. */
#pragma once

#include "effects/kernel.h"
#include "effects/table.h"

#define CUDAPIPE_MAX_CHAIN_LENGTH 64

typedef struct {
  GstObject *effect; /* the child object, named after the effect, that holds its values */
  CudapipeKernel *kernel;
} CudapipeLink;

typedef struct {
  CudapipeLink *links;
  guint n_links;
} CudapipeChain;

/* What an element's properties say. Any may be NULL, and `kernel` wins over `kernel_source`. */
typedef struct {
  char *effects;
  char *kernel;
  char *kernel_source;
  GPtrArray *known; /* kernels to use in place of reading those of the same origin again */
} CudapipeChainSettings;

/* Reads the kernels. Children of `previous`, which may be NULL, are reused or hand their values on,
 * by name, and are left alone on failure. The values in the chain's text override those that were
 * set as properties only if `text_is_new`. Kernel files go into `stamps`, which may be NULL. */
CudapipeChain *cudapipe_chain_new (const CudapipeChainSettings *settings, CudapipeChain *previous,
    gboolean text_is_new, CudapipeStamps *stamps, GError **error);
/* The child of this name, or NULL. No reference is taken. */
GstObject *cudapipe_chain_find (const CudapipeChain *chain, const char *name);
/* Whether any of its kernels has a member of this kind in its Params. */
gboolean cudapipe_chain_has_field (const CudapipeChain *chain, CudapipeFieldKind kind);

CudapipeChain *cudapipe_chain_ref (CudapipeChain *chain);
void cudapipe_chain_unref (CudapipeChain *chain);

/* Applies control bindings for `stream_time`, if it is valid, and then takes all values at once.
 * `params` has kernel->params_size bytes, of which the values are filled in and the rest zeroed.
 * `tables` has kernel->n_fields slots: each gets a new reference to its field's file, or NULL. */
void cudapipe_link_snapshot (
    const CudapipeLink *link, GstClockTime stream_time, guint8 *params, CudapipeTable **tables);

/* The first of NAME, NAME2, NAME3 and so on that is not taken among `names`. */
typedef gboolean (*CudapipeNameIsTaken) (gconstpointer names, const char *name);
char *cudapipe_number_name (const char *name, CudapipeNameIsTaken is_taken, gconstpointer names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeChain, cudapipe_chain_unref)
