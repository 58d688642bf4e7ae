/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the files that are built into the library, from any thread. */
#pragma once

#include <gio/gio.h>

/* Gives the resource whose generated function is `get`, once it is open. */
GResource *cudapipe_resource (GResource *(*get) (void) );

/* The names in one of its folders, sorted. Those of folders end in a slash. */
GStrv cudapipe_resource_list (GResource *resource, const char *folder);
