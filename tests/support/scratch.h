/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files for one test, in a folder whose name has a space, quotes and an accent. It is removed when
 * the test's process exits. The paths that are returned live as long. */
#pragma once

#include <glib.h>

const char *scratch_path (const char *name);
/* Saves by rename, as most editors do. `size` may be -1. */
const char *scratch_write_data (const char *name, const void *data, gssize size);
const char *scratch_write (const char *name, const char *text);

/* Gives this test, and the processes that it starts, an empty kernel cache. Returns its folder. */
const char *use_empty_cache (void);
