/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How an element comes by its context, and shares it. */
#pragma once

#include "stage/element.h"

/* NULL to READY. */
gboolean cudapipe_discover_context (CudapipeElement *self, GError **error);

/* Answers a gst.cuda.context query that arrived on the pad of `direction`, or passes it on. */
gboolean cudapipe_answer_context_query (
    CudapipeElement *self, GstPadDirection direction, GstQuery *query);

/* Whether cuda-device-id or cuda-device-uuid is set. */
gboolean cudapipe_has_chosen_device (CudapipeElement *self);
