/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The disk cache, shared by all of a user's processes. Nothing here can fail: an entry that is
 * missing, damaged or unwritable is a miss. */
#pragma once

#include <glib.h>

char *cudapipe_cache_directory (void);

/* `key` is text of any length that holds everything the contents depend on. */
GBytes *cudapipe_cache_load (const char *key);
void cudapipe_cache_store (const char *key, GBytes *contents);
