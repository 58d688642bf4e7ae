/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaMemory with a fence. Mapping it waits on the host, so code that knows nothing of fences is
 * safe; our own code takes the pointer and waits on the GPU instead. */
#pragma once

#include "memory/backing.h"

#include <gst/video/video.h>

/* `info` gives the size, offsets and strides. */
GstMemory *cudapipe_device_memory_new (
    CudapipeContext *context, const GstVideoInfo *info, GError **error);
/* `release`, which may be NULL, is called once the memory is gone and the GPU is done with it. */
GstMemory *cudapipe_device_memory_wrap (CudapipeContext *context, const GstVideoInfo *info,
    CUdeviceptr pointer, GDestroyNotify release, gpointer user_data);

/* NULL unless this is our device memory. */
CudapipeBacking *cudapipe_device_memory_get_backing (GstMemory *memory);

/* The address, for work that will wait for the fence itself. */
gboolean cudapipe_device_memory_get_pointer (
    GstMemory *memory, GstMapFlags access, CUdeviceptr *pointer, GError **error);

/* For memory that nobody else holds: drops what the CPU wrote, rather than uploading it. */
void cudapipe_device_memory_forget_contents (GstMemory *memory);
