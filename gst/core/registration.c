/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/registration.h"

#include "core/pinned-memory.h"

typedef enum {
  SEEN_ONCE,
  UNREGISTERED, /* refused, or being registered by another thread */
  REGISTERED,
} Status;

/* The qdata of a root memory. */
typedef struct {
  int status;
  CudapipeContext *context;
  guint8 *data;
  gsize size;
} Registration;

G_LOCK_DEFINE_STATIC (first_sight);

/* This cannot go to the janitor: the pages are freed as soon as it returns. */
static void
registration_free (gpointer data)
{
  g_autofree Registration *registration = data;
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;

  if (g_atomic_int_get (&registration->status) != REGISTERED)
    return;
  cudapipe_guard_enter_to_clean (&guard, registration->context);
  CUDAPIPE_CALL (NULL, cuMemHostUnregister, registration->data);
  cudapipe_pinned_budget_return (registration->size);
  g_object_unref (registration->context);
}

static gboolean
register_pages (CudapipeContext *context, guint8 *data, gsize size)
{
  CUDAPIPE_GUARD_OR_RETURN (context, NULL, FALSE);
  if (!cudapipe_pinned_budget_take (size, NULL))
    return FALSE;
  if (CUDAPIPE_CALL (NULL, cuMemHostRegister, data, size, CU_MEMHOSTREGISTER_PORTABLE))
    return TRUE;
  cudapipe_pinned_budget_return (size);
  return FALSE;
}

/* NULL the first time. */
static Registration *
find_registration (GstMemory *root)
{
  GQuark key = g_quark_from_static_string ("cudapipe-registration");

  G_LOCK (first_sight);
  Registration *registration = gst_mini_object_get_qdata (&root->mini_object, key);
  if (!registration)
    gst_mini_object_set_qdata (
        &root->mini_object, key, g_new0 (Registration, 1), registration_free);
  G_UNLOCK (first_sight);
  return registration;
}

gboolean
cudapipe_registration_use (CudapipeContext *context, const GstMapInfo *map)
{
  GstMemory *root = map->memory->parent ? map->memory->parent : map->memory;

  /* Any other kind, such as fd memory, may be at another address each time that it is mapped. */
  if (!gst_memory_is_type (root, GST_ALLOCATOR_SYSMEM))
    return FALSE;
  Registration *registration = find_registration (root);
  if (!registration)
    return FALSE;

  guint8 *data = map->data - map->memory->offset;
  if (g_atomic_int_compare_and_exchange (&registration->status, SEEN_ONCE, UNREGISTERED) &&
      register_pages (context, data, root->maxsize)) {
    registration->context = g_object_ref (context);
    registration->data = data;
    registration->size = root->maxsize;
    g_atomic_int_set (&registration->status, REGISTERED);
  }
  return g_atomic_int_get (&registration->status) == REGISTERED && registration->data == data;
}
