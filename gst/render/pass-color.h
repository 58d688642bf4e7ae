/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colour side of a pass: matrices, light, borders and legal codes. */
#pragma once

#include "render/pass.h"

/* Sets the recipe's formats too, with their components in the order that they have in memory. */
void cudapipe_pass_work_out_color (CudapipePass *pass, const CudapipePassJob *job);

/* Whether the output's luma comes from the input's luma alone, and its chroma from chroma alone. */
gboolean cudapipe_pass_keeps_luma_apart (const CudapipePass *pass);
