/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the rest of the library needs of frames, beyond their public functions. */
#pragma once

#include "memory/access.h"

#include <cudapipe/frame.h>

/* A frame that shows the planes of an access that someone else will close. Ending it only makes
 * the planes unavailable. */
CudapipeFrame *cudapipe_frame_new_view (const CudapipePlanes *planes, const CudapipeLayout *layout,
    const GstCaps *caps, const CudapipeStream *stream);
void cudapipe_frame_end_view (CudapipeFrame *frame);

/* An application's stream, checked to belong to `context` and not to be capturing a graph. It
 * enters `guard` for the caller, unless that has been done. */
gboolean cudapipe_stream_borrow (CudapipeStream *stream, CudapipeGuard *guard,
    CudapipeContext *context, CUstream handle, GError **error);
