/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Contexts, each thread's stack of them, and the objects that they own. */
#pragma once

#include "call.h"

typedef struct _EmuStream EmuStream;

/* Never freed, so that a stale handle is recognised. */
struct _EmuContext {
  CUdevice device;
  unsigned flags;
  gboolean alive;
  int retains;
  GQueue objects;
  /* Implicit streams too, and destroyed ones that still have work. */
  GQueue streams;
  EmuStream *legacy_stream;
  GSList *peers;
};

EmuContext *emu_context_current (void);
CUresult emu_context_find (CUcontext handle, EmuContext **context);

/* Whether work in the context may touch the owner's device memory. */
gboolean emu_context_can_reach (const EmuContext *context, const EmuContext *owner);

/* Waits for what the context has queued so far, or every context for NULL. Drops the lock. */
void emu_context_drain (EmuContext *context);

void emu_context_count_host_wait (const EmuContext *context, gboolean asked_to_sleep);

/* The start of every stream, event, module and allocation. Its kind is the counter of its like. */
typedef struct _EmuObject EmuObject;
struct _EmuObject {
  CudapipeEmulatorCounter kind;
  gpointer handle;
  EmuContext *context;
  GList link;
  void (*free) (EmuObject *object);
};

/* Returns a handle that is never used again. */
gpointer emu_object_add (EmuObject *object, CudapipeEmulatorCounter kind, EmuContext *context,
    void (*free) (EmuObject *object));
void emu_object_destroy (EmuObject *object);

/* Refuses a handle that is stale, of another kind or, if a context is given, another context's. */
CUresult emu_object_find (gconstpointer handle, CudapipeEmulatorCounter kind,
    const EmuContext *context, gpointer object_pointer);
