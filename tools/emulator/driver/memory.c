/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device, pinned and registered memory, and which range an address lies in. */
#include "memory.h"

#include "device.h"
#include "pages.h"

#include <unistd.h>

#define DEVICE CUDAPIPE_EMULATOR_DEVICE_ALLOCATIONS
#define PINNED CUDAPIPE_EMULATOR_PINNED_ALLOCATIONS
#define REGISTERED CUDAPIPE_EMULATOR_REGISTRATIONS

/* Ranges that overlap compare as equal, so a lookup finds whatever holds any part of the key. */
static int
compare_ranges (gconstpointer first, gconstpointer second)
{
  const EmuRange *a = first, *b = second;

  if ((guintptr) a->start + a->size <= (guintptr) b->start)
    return -1;
  return (guintptr) b->start + b->size <= (guintptr) a->start;
}

static GTree *
ranges (void)
{
  static GTree *tree;

  if (!tree)
    tree = g_tree_new (compare_ranges);
  return tree;
}

static EmuRange *
find_overlap (gconstpointer start, gsize size)
{
  return g_tree_lookup (ranges (), &(EmuRange){ .start = (guint8 *) start, .size = size });
}

EmuRange *
emu_range_find (gconstpointer address)
{
  return find_overlap (address, 1);
}

gboolean
emu_range_is_on_device (const EmuRange *range)
{
  return range->object.kind != PINNED && range->object.kind != REGISTERED;
}

static EmuRange *
range_new (gpointer start, gsize size)
{
  EmuRange *range = g_new0 (EmuRange, 1);

  range->start = start;
  range->size = size;
  g_tree_insert (ranges (), range, range);
  return range;
}

EmuRange *
emu_range_add_variable (EmuContext *context, gpointer start, gsize size)
{
  EmuRange *range = range_new (start, size);

  range->object = (EmuObject){ .kind = CUDAPIPE_EMULATOR_MODULES, .context = context };
  return range;
}

void
emu_range_remove_variable (EmuRange *range)
{
  g_tree_remove (ranges (), range);
  g_free (range);
}

static void
count_bytes (const EmuObject *object, gint64 change)
{
  emu_count (
      object->kind - DEVICE + CUDAPIPE_EMULATOR_DEVICE_BYTES, object->context->device, change);
}

static void
range_free (EmuObject *object)
{
  EmuRange *range = (EmuRange *) object;

  count_bytes (object, -(gint64) range->size);
  g_tree_remove (ranges (), range);
  if (object->kind != REGISTERED && !emu_pages_free (range->start, range->size)) {
    emu_report_refusal ("something wrote past the end of an allocation of %zu bytes", range->size);
    emu_break (CUDA_ERROR_ILLEGAL_ADDRESS);
  }
  g_free (range);
}

static void
add (CudapipeEmulatorCounter kind, EmuContext *context, gpointer start, gsize size,
    gboolean portable)
{
  EmuRange *range = range_new (start, size);

  range->portable = portable;
  emu_object_add (&range->object, kind, context, range_free);
  count_bytes (&range->object, size);
}

static CUresult
find_own (gconstpointer start, CudapipeEmulatorCounter kind, EmuContext *context, EmuRange **range)
{
  *range = emu_range_find (start);
  if (!*range || (*range)->start != start || (*range)->object.kind != kind)
    return EMU_REFUSE (
        kind == REGISTERED ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE,
        "%p is not the start of such memory", start);
  if ((*range)->object.context != context && !(*range)->portable)
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "the memory belongs to another context");
  return CUDA_SUCCESS;
}

static CUresult
release (gconstpointer start, CudapipeEmulatorCounter kind, const EmuCall *call)
{
  EmuRange *range;

  EMU_TRY (find_own (start, kind, call->context, &range));
  EMU_COUNT (CONTEXT_WAITS, call->context->device, 1);
  emu_context_drain (range->portable ? NULL : call->context);
  /* Another thread may have freed it during that wait. */
  EMU_TRY (find_own (start, kind, call->context, &range));
  emu_object_destroy (&range->object);
  return call->late_error != CUDA_SUCCESS ? call->late_error : emu_health ();
}

static gsize
get_free_bytes (CUdevice device)
{
  gint64 used = cudapipe_emulator_get_count (CUDAPIPE_EMULATOR_DEVICE_BYTES, device);

  return MAX (EMU_SETTING (MEMORY_BYTES) - used, 0);
}

static gboolean
can_pin (gsize size)
{
  gint64 used =
      cudapipe_emulator_get_count (CUDAPIPE_EMULATOR_PINNED_BYTES, CUDAPIPE_EMULATOR_ALL_DEVICES) +
      cudapipe_emulator_get_count (
          CUDAPIPE_EMULATOR_REGISTERED_BYTES, CUDAPIPE_EMULATOR_ALL_DEVICES);

  return size <= (gsize) MAX (EMU_SETTING (PINNABLE_BYTES) - used, 0);
}

/* Filling a large allocation takes a while, and other threads need not wait for that. */
static guint8 *
new_pages_unlocked (gsize size, gsize alignment, gboolean on_device)
{
  pthread_mutex_unlock (&emu_lock);
  guint8 *memory = emu_pages_new (size, alignment, on_device);
  pthread_mutex_lock (&emu_lock);
  return memory;
}

static CUresult
allocate_on_device (CUdeviceptr *pointer, gsize size, EmuContext *context)
{
  EMU_REQUIRE (pointer && size > 0);
  if (size > get_free_bytes (context->device))
    return CUDA_ERROR_OUT_OF_MEMORY;

  EMU_COUNT (DEVICE_BYTES, context->device, size);
  guint8 *memory = new_pages_unlocked (size, EMU_ALIGNMENT, TRUE);
  EMU_COUNT (DEVICE_BYTES, context->device, -(gint64) size);
  if (!memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  add (DEVICE, context, memory, size, FALSE);
  *pointer = (guintptr) memory;
  return CUDA_SUCCESS;
}

static CUresult
allocate_pinned (void **pointer, gsize size, gboolean portable, EmuContext *context)
{
  EMU_REQUIRE (pointer && size > 0);
  guint8 *memory = can_pin (size) ? new_pages_unlocked (size, getpagesize (), FALSE) : NULL;
  if (!memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  add (PINNED, context, memory, size, portable);
  *pointer = memory;
  return CUDA_SUCCESS;
}

CUresult
cuMemAlloc (CUdeviceptr *pointer, size_t size)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return allocate_on_device (pointer, size, call.context);
}

CUresult
cuMemAllocPitch (CUdeviceptr *pointer, size_t *pitch, size_t width, size_t height, unsigned element)
{
  gsize size;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (pitch && (element == 4 || element == 8 || element == 16));
  *pitch = (width + EMU_ALIGNMENT - 1) / EMU_ALIGNMENT * EMU_ALIGNMENT;
  if (*pitch < width || !g_size_checked_mul (&size, *pitch, height))
    return CUDA_ERROR_OUT_OF_MEMORY;
  return allocate_on_device (pointer, size, call.context);
}

CUresult
cuMemFree (CUdeviceptr pointer)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  return pointer ? release ((gpointer) pointer, DEVICE, &call) : call.late_error;
}

CUresult
cuMemAllocHost (void **pointer, size_t size)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return allocate_pinned (pointer, size, FALSE, call.context);
}

CUresult
cuMemHostAlloc (void **pointer, size_t size, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return allocate_pinned (pointer, size, (flags & CU_MEMHOSTALLOC_PORTABLE) != 0, call.context);
}

CUresult
cuMemFreeHost (void *pointer)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  return pointer ? release (pointer, PINNED, &call) : call.late_error;
}

CUresult
cuMemHostRegister (void *pointer, size_t size, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (pointer && size > 0);
  if (!can_pin (size))
    return CUDA_ERROR_OUT_OF_MEMORY;
  const EmuRange *other = find_overlap (pointer, size);
  if (other)
    return other->object.kind == REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                            : CUDA_ERROR_INVALID_VALUE;
  add (REGISTERED, call.context, pointer, size, (flags & CU_MEMHOSTREGISTER_PORTABLE) != 0);
  return CUDA_SUCCESS;
}

CUresult
cuMemHostUnregister (void *pointer)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  return release (pointer, REGISTERED, &call);
}

CUresult
cuMemHostGetDevicePointer (CUdeviceptr *device_pointer, void *pointer, unsigned flags)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  const EmuRange *range = emu_range_find (pointer);
  EMU_REQUIRE (device_pointer && range && !emu_range_is_on_device (range));
  *device_pointer = (guintptr) pointer;
  return CUDA_SUCCESS;
}

CUresult
cuMemGetInfo (size_t *free_bytes, size_t *total_bytes)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  if (free_bytes)
    *free_bytes = get_free_bytes (call.context->device);
  if (total_bytes)
    *total_bytes = EMU_SETTING (MEMORY_BYTES);
  return CUDA_SUCCESS;
}

CUresult
cuMemGetAddressRange (CUdeviceptr *start, size_t *size, CUdeviceptr pointer)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  const EmuRange *range = emu_range_find ((gpointer) pointer);
  if (!range)
    return CUDA_ERROR_NOT_FOUND;
  if (start)
    *start = (guintptr) range->start;
  if (size)
    *size = range->size;
  return CUDA_SUCCESS;
}

CUresult
cuPointerGetAttribute (void *value, CUpointer_attribute attribute, CUdeviceptr pointer)
{
  EMU_BEGIN (EMU_NEEDS_INIT);
  EMU_REQUIRE (value);
  const EmuRange *range = emu_range_find ((gpointer) pointer);
  if (!range)
    return CUDA_ERROR_INVALID_VALUE;

  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      *(CUcontext *) value = (CUcontext) range->object.context;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      *(unsigned *) value =
          emu_range_is_on_device (range) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *(int *) value = range->object.context->device;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      *(CUdeviceptr *) value = (guintptr) range->start;
      return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      *(size_t *) value = range->size;
      return CUDA_SUCCESS;
    default:
      return EMU_REFUSE (CUDA_ERROR_NOT_SUPPORTED, "attribute %d is not emulated", attribute);
  }
}
