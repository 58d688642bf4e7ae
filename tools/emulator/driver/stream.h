/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams. Each has a thread that runs its work in order, after a seeded delay. */
#pragma once

#include "context.h"

/* Runs on the stream's thread, without the lock. An error breaks the driver for good. */
typedef CUresult (*EmuWorkFunc) (gpointer data);

typedef struct {
  int references;
  gboolean done;
  gint64 done_at;
  pthread_cond_t finished;
  GPtrArray *dependencies;
  EmuWorkFunc run;
  gpointer data;
  GDestroyNotify free_data;
} EmuWork;

EmuWork *emu_work_ref (EmuWork *work);
void emu_work_unref (EmuWork *work);

/* Drops the lock while it waits. */
void emu_work_wait (EmuWork *work);

/* Resolves the special handles too. The stream must be the context's. */
CUresult emu_stream_find (CUstream handle, EmuContext *context, EmuStream **stream);

/* Both return the work, which lasts until the lock is dropped. A mark does nothing but complete,
 * after the stream's earlier work and after `other` if that is not NULL. */
EmuWork *emu_stream_queue (EmuStream *stream, EmuWorkFunc run, gpointer data, GDestroyNotify free);
EmuWork *emu_stream_mark (EmuStream *stream, EmuWork *other);

/* Adds a reference to the last unfinished work of each of the context's streams. */
void emu_stream_collect_pending (EmuContext *context, GPtrArray *pending);
void emu_stream_close_all (EmuContext *context);
