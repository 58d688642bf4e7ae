/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video decoder library that decodes nothing. GStreamer's nvcodec plugin registers no element,
 * not even cudaupload, unless it can load one. */
#include <cuda.h>

#define UNSUPPORTED(name) \
  __attribute__ ((visibility ("default"))) CUresult name (void); \
  CUresult name (void) \
  { \
    return CUDA_ERROR_NOT_SUPPORTED; \
  }

UNSUPPORTED (cuvidCreateDecoder)
UNSUPPORTED (cuvidCreateVideoParser)
UNSUPPORTED (cuvidCtxLock)
UNSUPPORTED (cuvidCtxLockCreate)
UNSUPPORTED (cuvidCtxLockDestroy)
UNSUPPORTED (cuvidCtxUnlock)
UNSUPPORTED (cuvidDecodePicture)
UNSUPPORTED (cuvidDestroyDecoder)
UNSUPPORTED (cuvidDestroyVideoParser)
UNSUPPORTED (cuvidGetDecoderCaps)
UNSUPPORTED (cuvidMapVideoFrame)
UNSUPPORTED (cuvidMapVideoFrame64)
UNSUPPORTED (cuvidParseVideoData)
UNSUPPORTED (cuvidReconfigureDecoder)
UNSUPPORTED (cuvidUnmapVideoFrame)
UNSUPPORTED (cuvidUnmapVideoFrame64)
