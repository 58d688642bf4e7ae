/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the files that are built into the library. */
#include "compiler/resource.h"

/* GLib opens built-in resources on first use, and meanwhile their generated `get` gives any other
 * thread NULL. A look-up among all resources waits until they are open. */
GResource *
cudapipe_resource (GResource *(*get) (void) )
{
  g_resources_get_info ("/", 0, NULL, NULL, NULL);
  return get ();
}

static int
compare_names (const void *a, const void *b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GStrv
cudapipe_resource_list (GResource *resource, const char *folder)
{
  GStrv names = g_resource_enumerate_children (resource, folder, 0, NULL);

  qsort (names, g_strv_length (names), sizeof *names, compare_names);
  return names;
}
