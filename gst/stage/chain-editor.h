/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns an element's effects, kernel, kernel-source and watch properties into a chain and its
 * GstChildProxy children, and swaps in changes while it plays. Any thread may call. */
#pragma once

#include "effects/chain.h"

typedef struct CudapipeChainEditor CudapipeChainEditor;

/* Compiles and loads a changed chain, on the editor's own thread, before it is swapped in. */
typedef gboolean (*CudapipeChainPrepare) (
    GstElement *element, CudapipeChain *chain, GError **error);

CudapipeChainEditor *cudapipe_chain_editor_new (GstElement *element, CudapipeChainPrepare prepare);
void cudapipe_chain_editor_free (CudapipeChainEditor *editor);

/* Installs the properties with ids from `first_id` up. The element passes those ids on, less
 * `first_id`. */
void cudapipe_chain_editor_install_properties (GObjectClass *element_class, guint first_id);
void cudapipe_chain_editor_set_property (
    CudapipeChainEditor *editor, guint id, const GValue *value);
void cudapipe_chain_editor_get_property (CudapipeChainEditor *editor, guint id, GValue *value);

/* For G_IMPLEMENT_INTERFACE on an element that has an editor. */
void cudapipe_chain_editor_child_proxy_init (gpointer interface, gpointer unused);

/* READY to PAUSED: reports what is wrong with the properties, and calls `prepare` on this thread.
 * Until stop, changes go through the editor's thread, and a bad one only posts a warning. A good
 * one posts the element message cudapipe-effects-changed. */
gboolean cudapipe_chain_editor_start (CudapipeChainEditor *editor, GError **error);
void cudapipe_chain_editor_stop (CudapipeChainEditor *editor);

/* The chain for the next frame, which may be empty. Never waits for a compile. */
CudapipeChain *cudapipe_chain_editor_get_chain (CudapipeChainEditor *editor);
