/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions that are not emulated, but must exist: libgstcuda gives up if it cannot find one, and
 * the real NVRTC crashes without cuGetExportTable. This file avoids cuda.h and its prototypes. */
#include "control.h"

#define CUDA_ERROR_NOT_SUPPORTED 801

#define UNSUPPORTED(name) \
  __attribute__ ((visibility ("default"))) int name (void); \
  int name (void) \
  { \
    cudapipe_emulator_note_call (#name); \
    return CUDA_ERROR_NOT_SUPPORTED; \
  }

UNSUPPORTED (cuCtxGetLimit)
UNSUPPORTED (cuCtxSetLimit)
UNSUPPORTED (cuGetExportTable)
UNSUPPORTED (cuGLGetDevices_v2)
UNSUPPORTED (cuGraphicsEGLRegisterImage)
UNSUPPORTED (cuGraphicsGLRegisterBuffer)
UNSUPPORTED (cuGraphicsGLRegisterImage)
UNSUPPORTED (cuGraphicsMapResources)
UNSUPPORTED (cuGraphicsResourceGetMappedEglFrame)
UNSUPPORTED (cuGraphicsResourceGetMappedPointer_v2)
UNSUPPORTED (cuGraphicsResourceSetMapFlags_v2)
UNSUPPORTED (cuGraphicsSubResourceGetMappedArray)
UNSUPPORTED (cuGraphicsUnmapResources)
UNSUPPORTED (cuGraphicsUnregisterResource)
UNSUPPORTED (cuIpcCloseMemHandle)
UNSUPPORTED (cuIpcGetEventHandle)
UNSUPPORTED (cuIpcGetMemHandle)
UNSUPPORTED (cuIpcOpenEventHandle)
UNSUPPORTED (cuIpcOpenMemHandle)
UNSUPPORTED (cuIpcOpenMemHandle_v2)
UNSUPPORTED (cuTexObjectCreate)
UNSUPPORTED (cuTexObjectDestroy)
