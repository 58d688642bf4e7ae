/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that are compiled when the project is built, so that plain conversions start at once
 * and need no NVRTC. */
#pragma once

#include "compiler/compiler.h"
#include "render/plan.h"

/* Starts each embedded file. One whose architecture is 0 has nothing after it. */
typedef struct {
  gint32 nvrtc_version, architecture;
} CudapipePrebuiltHeader;

/* "common" for CUDAPIPE_CODE_COMMON, and so on. Its source is kernels/pass/NAME.cu. */
const char *cudapipe_prebuilt_name (CudapipeCode code);

/* An image for cuModuleLoadData: machine code if the build made any for this target, or else what
 * NVRTC makes of the source, or else PTX. */
GBytes *cudapipe_prebuilt_image (CudapipeCode code, const CudapipeTarget *target, GError **error);
/* The same for kernels/FOLDER/NAME.cu, which is in the list in meson.build. */
GBytes *cudapipe_prebuilt_image_in (
    const char *folder, const char *name, const CudapipeTarget *target, GError **error);

/* FALSE if it would be quicker to compile a kernel for the one conversion that is wanted. */
gboolean cudapipe_common_kernel_is_at_hand (const CudapipeTarget *target);

gboolean cudapipe_common_kernel_reads (const CudapipeFormat *format);

/* Whether the common kernel can run this pass. If so, tells the argument which formats to use. */
gboolean cudapipe_common_kernel_serves (CudapipePassArg *argument);
