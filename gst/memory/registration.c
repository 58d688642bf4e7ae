/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "memory/registration.h"

#include "memory/pinned-memory.h"
#include "cuda/right-of-way.h"

typedef enum {
  NOT_REUSED,
  UNREGISTERED, /* refused, or being registered by another thread */
  REGISTERED,
} Status;

/* The qdata of a root memory. */
typedef struct {
  int status;
  guint users; /* a bit for each stream that has used it */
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
  CUDAPIPE_RIGHT_OF_WAY;
  CUDAPIPE_CALL (NULL, cuMemHostUnregister, registration->data);
  cudapipe_pinned_budget_return (registration->size);
  g_object_unref (registration->context);
}

static gboolean
register_pages (CudapipeContext *context, guint8 *data, gsize size)
{
  CUDAPIPE_GUARD_OR_RETURN (context, NULL, FALSE);
  if (!cudapipe_pinned_budget_take_spare (size))
    return FALSE;
  CUDAPIPE_RIGHT_OF_WAY;
  if (CUDAPIPE_CALL (NULL, cuMemHostRegister, data, size, CU_MEMHOSTREGISTER_PORTABLE))
    return TRUE;
  cudapipe_pinned_budget_return (size);
  return FALSE;
}

/* NULL the first time for each user: one frame on two branches of a tee is not reused memory. */
static Registration *
find_registration (GstMemory *root, const CudapipeStream *user)
{
  GQuark key = g_quark_from_static_string ("cudapipe-registration");
  guint bit = 1U << user->id % 32;

  G_LOCK (first_sight);
  Registration *registration = gst_mini_object_get_qdata (&root->mini_object, key);
  if (!registration) {
    registration = g_new0 (Registration, 1);
    gst_mini_object_set_qdata (&root->mini_object, key, registration, registration_free);
  }
  gboolean known =
      (registration->users & bit) || g_atomic_int_get (&registration->status) == REGISTERED;
  registration->users |= bit;
  G_UNLOCK (first_sight);
  return known ? registration : NULL;
}

gboolean
cudapipe_registration_use (const CudapipeStream *user, const GstMapInfo *map)
{
  GstMemory *root = map->memory->parent ? map->memory->parent : map->memory;

  /* Any other kind, such as fd memory, may be at another address each time that it is mapped. */
  if (!gst_memory_is_type (root, GST_ALLOCATOR_SYSMEM))
    return FALSE;
  Registration *registration = find_registration (root, user);
  if (!registration)
    return FALSE;

  guint8 *data = map->data - map->memory->offset;
  if (g_atomic_int_compare_and_exchange (&registration->status, NOT_REUSED, UNREGISTERED) &&
      register_pages (user->context, data, root->maxsize)) {
    registration->context = g_object_ref (user->context);
    registration->data = data;
    registration->size = root->maxsize;
    g_atomic_int_set (&registration->status, REGISTERED);
  }
  return g_atomic_int_get (&registration->status) == REGISTERED && registration->data == data;
}
