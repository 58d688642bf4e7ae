/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks the objects that each context owns. */
#include "context.h"

static GHashTable *objects;

gpointer
emu_object_add (EmuObject *object, CudapipeEmulatorCounter kind, EmuContext *context,
    void (*free) (EmuObject *object))
{
  /* Starts above the special stream handles. */
  static gsize last_handle = 0x10000;

  last_handle += 16;
  *object = (EmuObject){ kind, GSIZE_TO_POINTER (last_handle), context, { .data = object }, free };
  if (!objects)
    objects = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (objects, object->handle, object);
  g_queue_push_tail_link (&context->objects, &object->link);
  emu_count (kind, context->device, 1);
  return object->handle;
}

void
emu_object_destroy (EmuObject *object)
{
  g_hash_table_remove (objects, object->handle);
  g_queue_unlink (&object->context->objects, &object->link);
  emu_count (object->kind, object->context->device, -1);
  object->free (object);
}

CUresult
emu_object_find (gconstpointer handle, CudapipeEmulatorCounter kind, const EmuContext *context,
    gpointer object_pointer)
{
  const char *noun = kind == CUDAPIPE_EMULATOR_STREAMS ? "stream"
      : kind == CUDAPIPE_EMULATOR_EVENTS               ? "event"
                                                       : "module";
  EmuObject *object = objects ? g_hash_table_lookup (objects, handle) : NULL;

  if (!object || object->kind != kind)
    return EMU_REFUSE (CUDA_ERROR_INVALID_HANDLE, "%p is not a live %s", handle, noun);
  if (context && object->context != context)
    return EMU_REFUSE (CUDA_ERROR_INVALID_HANDLE, "the %s belongs to another context", noun);
  *(EmuObject **) object_pointer = object;
  return CUDA_SUCCESS;
}
