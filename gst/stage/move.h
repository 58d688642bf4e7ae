/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a frame from wherever it is into one of a stage's pools, by the fastest way there is. Each
 * function takes `from`, and counts the frame as slow if that way was. A new buffer has the flags,
 * timestamps and metas of the old one. */
#pragma once

#include "stage/stage.h"

/* Makes the output frame, once there is room for it. */
GstFlowReturn cudapipe_move_to_output (CudapipeStage *stage, CudapipeAccess *from,
    const CudapipeLayout *layout, gboolean to_device, GstBuffer **out, GError **error);

/* For an element that has nothing to change. The output is the same buffer if it is in the stage's
 * context and the stock encoders can take it, and otherwise a copy that is and that they can. */
GstFlowReturn cudapipe_move_or_pass (CudapipeStage *stage, CudapipeAccess *from,
    const CudapipeLayout *layout, GstBuffer **out, GError **error);

/* For an input that a kernel cannot use where it is. Gives a copy, open for reading, that is in the
 * stage's context, is aligned, and is nobody else's. */
CudapipeAccess *cudapipe_move_to_input (
    CudapipeStage *stage, CudapipeAccess *from, const CudapipeLayout *layout, GError **error);
