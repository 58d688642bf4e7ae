/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory of a plan's own images. */
#pragma once

#include "render/plan.h"

/* Lays out a temporary or kept image, or a tensor, at `base`. Gives its size. */
gsize cudapipe_picture_lay_out (
    const CudapipePicture *picture, guint64 base, guint64 planes[4], gint32 pitches[4]);

/* One field of a picture as a picture of its own, or with CUDAPIPE_PARITY_NONE all of it. */
CudapipePicture cudapipe_picture_field (const CudapipePicture *picture, CudapipeParity field);

/* Gives each temporary its offset, and the plan its scratch size. Temporaries that are never needed
 * at the same time share memory. */
void cudapipe_plan_place_temporaries (CudapipePlan *plan);
