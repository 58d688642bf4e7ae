/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's GstChildProxy children: the effects of one chain at a time. */
#pragma once

#include "effects/chain.h"

typedef struct CudapipeEffectChildren CudapipeEffectChildren;

CudapipeEffectChildren *cudapipe_effect_children_new (GstElement *element, CudapipeChain *chain);
void cudapipe_effect_children_free (CudapipeEffectChildren *children);
void cudapipe_effect_children_proxy_init (GstChildProxyInterface *interface);

/* Emits child-removed and child-added. One thread at a time. */
void cudapipe_effect_children_show (CudapipeEffectChildren *children, CudapipeChain *chain);

/* Reports the names that were asked for since the last call and never existed. It is an error if
 * someone, such as gst-launch-1.0, still waits for a child to be added, and else a warning. */
gboolean cudapipe_effect_children_report_missing (CudapipeEffectChildren *children, GError **error);
