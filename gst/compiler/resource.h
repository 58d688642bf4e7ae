/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens the files that are built into the library, from any thread. */
#pragma once

#include <gio/gio.h>

/* GLib opens built-in resources on first use, and meanwhile their generated `get` gives any other
 * thread NULL. A look-up among all resources waits until they are open. */
static inline GResource *
cudapipe_resource (GResource *(*get) (void) )
{
  g_resources_get_info ("/", 0, NULL, NULL, NULL);
  return get ();
}
