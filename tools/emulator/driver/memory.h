/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of every range of memory that the driver knows. */
#pragma once

#include "context.h"

/* Its kind is DEVICE_ALLOCATIONS, PINNED_ALLOCATIONS or REGISTRATIONS, or MODULES for a module's
 * variable. */
typedef struct {
  EmuObject object;
  guint8 *start;
  gsize size;
  gboolean portable;
} EmuRange;

/* The range that holds the address, or NULL for pageable memory. */
EmuRange *emu_range_find (gconstpointer address);
gboolean emu_range_is_on_device (const EmuRange *range);

/* Makes a module's variable count as device memory, until emu_range_remove_variable(). */
EmuRange *emu_range_add_variable (EmuContext *context, gpointer start, gsize size);
void emu_range_remove_variable (EmuRange *range);
