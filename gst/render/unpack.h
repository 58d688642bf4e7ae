/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a tensor as a picture. The engine then sees RGBA or grey video: of 8 bits for uint8, and
 * otherwise of 16. */
#pragma once

#include "render/prepass.h"
#include "render/request.h"

/* The caps of that video, or NULL with an error if the tensor holds no picture. */
GstCaps *cudapipe_tensor_caps_as_video (const GstCaps *tensor, GError **error);

/* Queues the launch. The tensor's address is a multiple of 16. */
gboolean cudapipe_unpack_tensor (CudapipePrepass *prepass, const CudapipeLayout *layout,
    const CudapipePlanes *in, const CudapipeOptions *options, const CudapipePlanes *out,
    GError **error);
