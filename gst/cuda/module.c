/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/module.h"

#include "cuda/debug.h"
#include "cuda/right-of-way.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-module", "Loading device code")

/* Unused modules stay loaded for a restart or a second stream, but not every past edit of a kernel.
 */
#define MAX_UNUSED_MODULES 128

struct CudapipeModule {
  CudapipeContext *context;
  char *key;
  guint users; /* under the context's lock */
  GMutex loading;
  _Atomic CUmodule handle;
};

static void
module_free (CudapipeModule *module)
{
  CUDAPIPE_RIGHT_OF_WAY;

  if (module->handle)
    CUDAPIPE_CALL (NULL, cuModuleUnload, module->handle);
  g_mutex_clear (&module->loading);
  g_free (module->key);
  g_free (module);
}

/* Under the context's lock. It lists its modules from the least to the most recently acquired. */
static CudapipeModule *
find_and_use (CudapipeContext *context, const char *key, gboolean only_if_loaded)
{
  for (guint i = 0; i < context->modules->len; i++) {
    CudapipeModule *module = context->modules->pdata[i];

    if (g_str_equal (module->key, key) && (module->handle || !only_if_loaded)) {
      module->users++;
      g_ptr_array_add (context->modules, g_ptr_array_steal_index (context->modules, i));
      return module;
    }
  }
  return NULL;
}

static CudapipeModule *
find_or_add (CudapipeContext *context, const char *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);
  CudapipeModule *module = find_and_use (context, key, FALSE);

  if (!module) {
    module = g_new0 (CudapipeModule, 1);
    module->context = context;
    module->key = g_strdup (key);
    module->users = 1;
    g_mutex_init (&module->loading);
    g_ptr_array_add (context->modules, module);
  }
  return module;
}

static gboolean
load (CudapipeModule *module, CudapipeModuleBuild build, gpointer data, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&module->loading);
  CUmodule handle = NULL;

  if (module->handle) {
    GST_DEBUG ("The context has %s already", module->key);
    return TRUE;
  }
  g_autoptr (GBytes) image = build (data, error);
  if (!image)
    return FALSE;

  CUDAPIPE_GUARD_OR_RETURN (module->context, error, FALSE);
  CUDAPIPE_RIGHT_OF_WAY;
  gint64 start = g_get_monotonic_time ();
  if (!CUDAPIPE_CALL (error, cuModuleLoadData, &handle, g_bytes_get_data (image, NULL)))
    return FALSE;
  GST_INFO ("Loading %s stalled the context for %.1f ms", module->key,
      (g_get_monotonic_time () - start) / 1000.0);
  module->handle = handle;
  return TRUE;
}

CudapipeModule *
cudapipe_module_acquire (CudapipeContext *context, const char *key, CudapipeModuleBuild build,
    gpointer data, GError **error)
{
  CudapipeModule *module = find_or_add (context, key);

  if (load (module, build, data, error))
    return module;
  cudapipe_module_release (module);
  return NULL;
}

CudapipeModule *
cudapipe_module_acquire_loaded (CudapipeContext *context, const char *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);

  return find_and_use (context, key, TRUE);
}

static CudapipeModule *
take_surplus (CudapipeContext *context)
{
  guint n_unused = 0;

  for (guint i = context->modules->len; i-- > 0;) {
    CudapipeModule *module = context->modules->pdata[i];
    if (module->users == 0 && (!module->handle || ++n_unused > MAX_UNUSED_MODULES))
      return g_ptr_array_steal_index (context->modules, i);
  }
  return NULL;
}

void
cudapipe_module_release (CudapipeModule *module)
{
  CudapipeContext *context = module->context;

  g_mutex_lock (&context->lock);
  module->users--;
  CudapipeModule *surplus = take_surplus (context);
  g_mutex_unlock (&context->lock);

  if (surplus) {
    g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
    cudapipe_guard_enter_to_clean (&guard, context);
    module_free (surplus);
  }
}

gboolean
cudapipe_module_get_function (
    CudapipeModule *module, const char *name, CUfunction *function, GError **error)
{
  CUDAPIPE_GUARD_OR_RETURN (module->context, error, FALSE);
  return CUDAPIPE_CALL (error, cuModuleGetFunction, function, module->handle, name);
}

void
cudapipe_module_unload_all (CudapipeContext *context)
{
  while (context->modules->len)
    module_free (g_ptr_array_steal_index_fast (context->modules, 0));
}
