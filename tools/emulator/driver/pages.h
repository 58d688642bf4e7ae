/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pages behind device and pinned memory. An allocation starts as junk, and ends as near to an
 * inaccessible page as its alignment allows. */
#pragma once

#include <glib.h>

/* NULL if the system has no room. Where the CPU has protection keys, only a stream's thread may
 * touch device memory. */
guint8 *emu_pages_new (gsize size, gsize alignment, gboolean on_device);

/* Returns whether the bytes between its end and the inaccessible page were intact. */
gboolean emu_pages_free (guint8 *memory, gsize size);

void emu_pages_allow_this_thread (void);
