/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a copy, counts its bytes and carries it out. */
#include "transfer.h"

#include "fault.h"
#include "memory.h"
#include "stream.h"

#include <string.h>

typedef enum {
  PAGEABLE,
  PINNED,
  ON_DEVICE
} Place;

typedef struct {
  EmuCopy copy;
  /* Where a pageable source was staged. */
  guint8 *staging;
  /* For a fill, which has no source. */
  guint32 value;
  gsize element_size;
} Transfer;

static void
transfer_free (gpointer data)
{
  g_free (((Transfer *) data)->staging);
  g_free (data);
}

static CUresult
copy_rows (gpointer data)
{
  const EmuCopy *copy = &((Transfer *) data)->copy;

  for (gsize y = 0; y < copy->height; y++)
    memmove ((void *) (copy->to.address + y * copy->to.pitch),
        (void *) (copy->from.address + y * copy->from.pitch), copy->width);
  return CUDA_SUCCESS;
}

static CUresult
run_copy (gpointer data)
{
  return emu_fault_catch (copy_rows, data, "a copy");
}

static CUresult
fill_rows (gpointer data)
{
  const Transfer *fill = data;

  for (gsize y = 0; y < fill->copy.height; y++) {
    guint8 *row = (guint8 *) (fill->copy.to.address + y * fill->copy.to.pitch);

    if (fill->element_size == 1)
      memset (row, (int) fill->value, fill->copy.width);
    else
      for (gsize x = 0; x < fill->copy.width; x++)
        row[x] = fill->value >> 8 * (x % fill->element_size);
  }
  return CUDA_SUCCESS;
}

static CUresult
run_fill (gpointer data)
{
  return emu_fault_catch (fill_rows, data, "a fill");
}

static CUresult
check_bounds (const EmuSide *side, const EmuCopy *copy, const EmuRange *range, const char *role)
{
  gsize extent;

  if (copy->height > 1 && (side->pitch < copy->width || side->pitch > G_MAXINT))
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the %s's pitch is %zu, for rows of %zu bytes",
        role, side->pitch, copy->width);
  if (!side->address || !g_size_checked_mul (&extent, side->pitch, copy->height - 1) ||
      !g_size_checked_add (&extent, extent, copy->width))
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the %s is null or too large", role);

  gsize room = range ? (guintptr) range->start + range->size - side->address : G_MAXSIZE;
  if (extent > room)
    return EMU_REFUSE (
        CUDA_ERROR_INVALID_VALUE, "the %s has %zu bytes, but %zu are needed", role, room, extent);
  return CUDA_SUCCESS;
}

/* Says where the memory is, and for device memory sets side->context to its owner. */
static CUresult
check_side (EmuSide *side, const EmuCopy *copy, EmuContext *context, const char *role, Place *place)
{
  const EmuRange *range = emu_range_find ((gpointer) side->address);
  gboolean on_device = range && emu_range_is_on_device (range);

  if (side->type == CU_MEMORYTYPE_ARRAY)
    return EMU_REFUSE (CUDA_ERROR_NOT_SUPPORTED, "arrays are not emulated");
  if (side->type != CU_MEMORYTYPE_UNIFIED &&
      side->type != (on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST))
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the %s is %s device memory", role,
        on_device ? "unexpectedly" : "not live");
  EMU_TRY (check_bounds (side, copy, range, role));

  if (!on_device) {
    *place = range && (range->portable || range->object.context == context) ? PINNED : PAGEABLE;
    return CUDA_SUCCESS;
  }
  EmuContext *owner = range->object.context;
  if (side->context ? side->context != owner : !emu_context_can_reach (context, owner))
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the %s belongs to another context", role);
  side->context = owner;
  *place = ON_DEVICE;
  return CUDA_SUCCESS;
}

static void
count (const EmuCopy *copy, Place to, Place from, CUdevice device)
{
  gint64 bytes = copy->width * copy->height;

  if (to != ON_DEVICE || from != ON_DEVICE) {
    EMU_COUNT (BYTES_TO_DEVICE, device, to == ON_DEVICE ? bytes : 0);
    EMU_COUNT (BYTES_TO_HOST, device, from == ON_DEVICE ? bytes : 0);
    EMU_COUNT (BYTES_PAGEABLE, device, to == PAGEABLE || from == PAGEABLE ? bytes : 0);
  } else if (copy->to.context->device == copy->from.context->device) {
    EMU_COUNT (BYTES_WITHIN_DEVICE, device, bytes);
  } else if (emu_context_can_reach (copy->to.context, copy->from.context) ||
      emu_context_can_reach (copy->from.context, copy->to.context)) {
    EMU_COUNT (BYTES_PEER, device, bytes);
  } else {
    EMU_COUNT (BYTES_BOUNCED, device, bytes);
  }
}

/* The caller may reuse a pageable source as soon as the call returns, before the copy has run. */
static void
stage (Transfer *transfer)
{
  EmuCopy *copy = &transfer->copy;
  Transfer inward = { *copy };

  transfer->staging = g_malloc_n (copy->width, copy->height);
  inward.copy.to = (EmuSide){ .address = (guintptr) transfer->staging, .pitch = copy->width };
  copy_rows (&inward);
  copy->from = inward.copy.to;
}

CUresult
emu_copy (EmuCopy copy, EmuContext *context, CUstream handle, gboolean synchronous)
{
  EmuStream *stream;
  Place to, from;

  EMU_TRY (emu_stream_find (handle, context, &stream));
  if (copy.width == 0 || copy.height == 0)
    return CUDA_SUCCESS;
  EMU_TRY (check_side (&copy.to, &copy, context, "destination", &to));
  EMU_TRY (check_side (&copy.from, &copy, context, "source", &from));
  count (&copy, to, from, context->device);

  gboolean staged = from == PAGEABLE && to == ON_DEVICE;
  if (staged && synchronous) {
    emu_context_count_host_wait (context, FALSE);
    emu_work_wait (emu_stream_mark (stream, NULL));
    EMU_TRY (emu_health ());
  }

  Transfer *transfer = g_new0 (Transfer, 1);
  transfer->copy = copy;
  if (staged)
    stage (transfer);
  EmuWork *work = emu_stream_queue (stream, run_copy, transfer, transfer_free);

  if (to == PAGEABLE || (to != ON_DEVICE && from != ON_DEVICE) ||
      (synchronous && (to == PINNED || from == PINNED))) {
    emu_context_count_host_wait (context, FALSE);
    emu_work_wait (work);
  }
  return emu_health ();
}

CUresult
emu_fill (CUdeviceptr to, gsize pitch, guint32 value, gsize element_size, gsize width, gsize height,
    EmuContext *context, CUstream handle)
{
  Transfer fill = { { { CU_MEMORYTYPE_UNIFIED, to, pitch }, .height = height }, .value = value,
    .element_size = element_size };
  EmuStream *stream;
  Place place;

  EMU_TRY (emu_stream_find (handle, context, &stream));
  if (width == 0 || height == 0)
    return CUDA_SUCCESS;
  EMU_REQUIRE (to % element_size == 0 && pitch % element_size == 0);
  EMU_REQUIRE (g_size_checked_mul (&fill.copy.width, width, element_size));
  EMU_TRY (check_side (&fill.copy.to, &fill.copy, context, "destination", &place));
  if (place == PAGEABLE)
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the destination is not live device memory");
  emu_stream_queue (stream, run_fill, g_memdup2 (&fill, sizeof fill), transfer_free);
  return CUDA_SUCCESS;
}
