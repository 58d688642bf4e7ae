/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tracks the uses of other people's system memory in its qdata, and pins it at the second one. */
#include "memory/registration.h"

#include "cuda/allocation.h"

typedef enum {
  NOT_REUSED,
  UNREGISTERED, /* refused, or being registered by another thread */
  REGISTERED,
} Status;

/* The qdata of a root memory. */
typedef struct {
  int status;
  guint64 first_user; /* the ids of the streams that have used it */
  GArray *other_users;
  CudapipeAllocation *allocation;
} Registration;

G_LOCK_DEFINE_STATIC (users);

static GQuark
registration_quark (void)
{
  return g_quark_from_static_string ("cudapipe-registration");
}

/* The pages are freed as soon as this returns, so unpinning them cannot be deferred. */
static void
registration_free (gpointer data)
{
  g_autofree Registration *registration = data;

  g_clear_pointer (&registration->other_users, g_array_unref);
  g_clear_pointer (&registration->allocation, cudapipe_allocation_free);
}

/* The memory's dispose function. Unpinning would stall the context, so the cache keeps the memory
 * alive until that does no harm. */
static gboolean
hand_to_cache (GstMiniObject *object)
{
  Registration *registration = gst_mini_object_get_qdata (object, registration_quark ());

  object->dispose = NULL;
  registration->allocation->owner = gst_memory_ref (GST_MEMORY_CAST (object));
  cudapipe_allocation_release (g_steal_pointer (&registration->allocation));
  return FALSE;
}

/* Wrapped pages are their owner's to free at any time after the memory's last unref. Those that
 * GStreamer allocated itself have an alignment, and lie just behind the memory's header. */
static gboolean
owns_its_pages (const GstMemory *root, const guint8 *data)
{
  return root->align && (guintptr) data - (guintptr) root <= 2 * sizeof *root + root->align;
}

/* Notes that a stream has used the memory, and says whether that stream is new to it. */
static gboolean
add_user (Registration *registration, guint64 id)
{
  GArray *others = registration->other_users;

  if (id == registration->first_user)
    return FALSE;
  for (guint i = 0; others && i < others->len; i++) {
    if (id == g_array_index (others, guint64, i))
      return FALSE;
  }
  if (!others)
    registration->other_users = g_array_new (FALSE, FALSE, sizeof id);
  g_array_append_val (registration->other_users, id);
  return TRUE;
}

/* NULL the first time for each user: one frame on two branches of a tee is not reused memory. */
static Registration *
find_registration (GstMemory *root, const CudapipeStream *user)
{
  GQuark key = registration_quark ();

  G_LOCK (users);
  Registration *registration = gst_mini_object_get_qdata (&root->mini_object, key);
  if (!registration)
    gst_mini_object_set_qdata (&root->mini_object, key,
        g_memdup2 (&(Registration){ .first_user = user->id }, sizeof (Registration)),
        registration_free);
  else if (g_atomic_int_get (&registration->status) == NOT_REUSED &&
      add_user (registration, user->id))
    registration = NULL;
  G_UNLOCK (users);
  return registration;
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
      (registration->allocation =
              cudapipe_allocation_register (user->context, data, root->maxsize))) {
    if (!root->mini_object.dispose && owns_its_pages (root, data))
      root->mini_object.dispose = hand_to_cache;
    g_atomic_int_set (&registration->status, REGISTERED);
  }
  return g_atomic_int_get (&registration->status) == REGISTERED &&
      registration->allocation->data == data;
}
