/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta that says where the picture lies in a tensor. cudapipe/meta.h reads it. */
#pragma once

#include "video/placement.h"

void cudapipe_register_letterbox_meta (void);

void cudapipe_add_letterbox_meta (
    GstBuffer *buffer, const CudapipePlacement *placement, int in_width, int in_height);
