/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The driver's many spellings of a copy or a fill. */
#include "transfer.h"

#define HOST(pointer) \
  { \
    CU_MEMORYTYPE_HOST, (guintptr) (pointer) \
  }
#define DEVICE(pointer) \
  { \
    CU_MEMORYTYPE_DEVICE, pointer \
  }
#define UNIFIED(pointer) \
  { \
    CU_MEMORYTYPE_UNIFIED, pointer \
  }

#define LINEAR_COPY(name, async_name, To, TO, From, FROM) \
  CUresult name (To to, From from, size_t size) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_copy ((EmuCopy){ TO (to), FROM (from), size, 1 }, call.context, NULL, TRUE); \
  } \
  CUresult async_name (To to, From from, size_t size, CUstream stream) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_copy ((EmuCopy){ TO (to), FROM (from), size, 1 }, call.context, stream, FALSE); \
  }

LINEAR_COPY (cuMemcpy, cuMemcpyAsync, CUdeviceptr, UNIFIED, CUdeviceptr, UNIFIED)
LINEAR_COPY (cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, DEVICE, const void *, HOST)
LINEAR_COPY (cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, HOST, CUdeviceptr, DEVICE)
LINEAR_COPY (cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, DEVICE, CUdeviceptr, DEVICE)

static EmuSide
make_side (CUmemorytype type, const void *host, CUdeviceptr device, gsize pitch, gsize x, gsize y)
{
  guintptr start = type == CU_MEMORYTYPE_HOST ? (guintptr) host : device;

  return (EmuSide){ type, start + y * pitch + x, pitch };
}

/* The 2D and 3D descriptions name their fields alike. */
#define SIDE(p, side) \
  make_side ((p)->side##MemoryType, (p)->side##Host, (p)->side##Device, (p)->side##Pitch, \
      (p)->side##XInBytes, (p)->side##Y)

static CUresult
copy_2d (const CUDA_MEMCPY2D *p, EmuContext *context, CUstream stream, gboolean synchronous)
{
  EMU_REQUIRE (p);
  EmuCopy copy = { SIDE (p, dst), SIDE (p, src), p->WidthInBytes, p->Height };
  return emu_copy (copy, context, stream, synchronous);
}

CUresult
cuMemcpy2D (const CUDA_MEMCPY2D *description)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return copy_2d (description, call.context, NULL, TRUE);
}

CUresult
cuMemcpy2DAsync (const CUDA_MEMCPY2D *description, CUstream stream)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return copy_2d (description, call.context, stream, FALSE);
}

CUresult
cuMemcpyPeerAsync (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
    size_t size, CUstream stream)
{
  EmuCopy copy = { DEVICE (to), DEVICE (from), size, 1 };

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (emu_context_find (to_context, &copy.to.context));
  EMU_TRY (emu_context_find (from_context, &copy.from.context));
  return emu_copy (copy, call.context, stream, FALSE);
}

CUresult
cuMemcpy3DPeerAsync (const CUDA_MEMCPY3D_PEER *p, CUstream stream)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (p);
  EMU_REQUIRE (p->Depth <= 1 || (p->srcHeight >= p->Height && p->dstHeight >= p->Height));
  for (gsize z = 0; z < p->Depth; z++) {
    EmuCopy copy = { SIDE (p, dst), SIDE (p, src), p->WidthInBytes, p->Height };

    copy.to.address += (p->dstZ + z) * p->dstHeight * p->dstPitch;
    copy.from.address += (p->srcZ + z) * p->srcHeight * p->srcPitch;
    EMU_TRY (emu_context_find (p->dstContext, &copy.to.context));
    EMU_TRY (emu_context_find (p->srcContext, &copy.from.context));
    EMU_TRY (emu_copy (copy, call.context, stream, FALSE));
  }
  return CUDA_SUCCESS;
}

/* A fill of device memory never blocks, whatever its name. */
#define FILL(bits, Value) \
  CUresult cuMemsetD##bits (CUdeviceptr to, Value value, size_t count) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_fill (to, 0, value, sizeof value, count, 1, call.context, NULL); \
  } \
  CUresult cuMemsetD##bits##Async (CUdeviceptr to, Value value, size_t count, CUstream stream) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_fill (to, 0, value, sizeof value, count, 1, call.context, stream); \
  } \
  CUresult cuMemsetD2D##bits ( \
      CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_fill (to, pitch, value, sizeof value, width, height, call.context, NULL); \
  } \
  CUresult cuMemsetD2D##bits##Async ( \
      CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream) \
  { \
    EMU_BEGIN (EMU_NEEDS_CONTEXT); \
    return emu_fill (to, pitch, value, sizeof value, width, height, call.context, stream); \
  }

FILL (8, unsigned char)
FILL (16, unsigned short)
FILL (32, unsigned)
