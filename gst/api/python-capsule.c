/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A capsule can be dropped while an exception is pending or the interpreter is shutting down, so
 * its destructor cannot be written in Python. Python's functions are looked up in the process, so
 * that the library does not depend on it. */
#include "api/dlpack-abi.h"

#include <cudapipe/dlpack.h>
#include <dlfcn.h>

#define PLAIN_NAME "dltensor"
#define VERSIONED_NAME "dltensor_versioned"

static struct {
  gpointer (*create) (gpointer pointer, const char *name, void (*destructor) (gpointer capsule));
  int (*is_valid) (gpointer capsule, const char *name);
  gpointer (*get_pointer) (gpointer capsule, const char *name);
} python;

static void
delete_managed (gpointer managed, gboolean versioned)
{
  if (versioned)
    ((DlVersioned *) managed)->deleter (managed);
  else
    ((DlManaged *) managed)->deleter (managed);
}

/* A consumer that takes the tensor renames the capsule. */
static void
delete_if_unused (gpointer capsule)
{
  if (python.is_valid (capsule, VERSIONED_NAME))
    delete_managed (python.get_pointer (capsule, VERSIONED_NAME), TRUE);
  else if (python.is_valid (capsule, PLAIN_NAME))
    delete_managed (python.get_pointer (capsule, PLAIN_NAME), FALSE);
}

gpointer
cudapipe_dlpack_to_capsule (gpointer managed, gboolean versioned)
{
  static gsize found;

  if (g_once_init_enter (&found)) {
    python.create = dlsym (RTLD_DEFAULT, "PyCapsule_New");
    python.is_valid = dlsym (RTLD_DEFAULT, "PyCapsule_IsValid");
    python.get_pointer = dlsym (RTLD_DEFAULT, "PyCapsule_GetPointer");
    g_once_init_leave (&found, TRUE);
  }
  g_return_val_if_fail (managed && python.create && python.is_valid && python.get_pointer, NULL);

  gpointer capsule =
      python.create (managed, versioned ? VERSIONED_NAME : PLAIN_NAME, delete_if_unused);
  if (!capsule)
    delete_managed (managed, versioned);
  return capsule;
}
