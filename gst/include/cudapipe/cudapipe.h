/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudapipe: use the frames of a CUDA pipeline from any thread, with no copy and no manual
 * synchronisation. CUDA's own headers are not needed here: a CUcontext or a CUstream (which is also
 * a cudaStream_t) is a pointer, and a CUdeviceptr is a guint64. Call gst_init() first. */
#pragma once

#include <cudapipe/buffer.h>
#include <cudapipe/context.h>
#include <cudapipe/converter.h>
#include <cudapipe/dlpack.h>
#include <cudapipe/error.h>
#include <cudapipe/frame.h>
#include <cudapipe/meta.h>

G_BEGIN_DECLS

/**
 * cudapipe_register_elements:
 * @plugin: (nullable): %NULL, except from the plugin itself
 *
 * Registers the elements. An application needs this only where the plugin is not installed, as in a
 * Meson subproject, or to take the names cudaupload and cudadownload back from the stock plugin.
 *
 * Returns: whether that worked
 */
CUDAPIPE_API gboolean cudapipe_register_elements (GstPlugin *plugin);

G_END_DECLS
