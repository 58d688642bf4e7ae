/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/module.h"

#include "cuda/right-of-way.h"

/* Unused modules stay loaded for a restart or a second stream, but not every past edit of a kernel.
 */
#define MAX_UNUSED_MODULES 128

struct CudapipeModule {
  CudapipeContext *context;
  char *key;
  guint users; /* under the context's lock */
  GMutex loading;
  CUmodule handle;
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

/* The context lists its modules from the least to the most recently acquired. */
static CudapipeModule *
find_or_add (CudapipeContext *context, const char *key)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&context->lock);
  CudapipeModule *module = NULL;

  for (guint i = 0; !module && i < context->modules->len; i++) {
    if (g_str_equal (((CudapipeModule *) context->modules->pdata[i])->key, key))
      module = g_ptr_array_steal_index (context->modules, i);
  }
  if (!module) {
    module = g_new0 (CudapipeModule, 1);
    module->context = context;
    module->key = g_strdup (key);
    g_mutex_init (&module->loading);
  }
  module->users++;
  g_ptr_array_add (context->modules, module);
  return module;
}

static gboolean
load (CudapipeModule *module, CudapipeModuleBuild build, gconstpointer data, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&module->loading);
  if (module->handle)
    return TRUE;

  g_autoptr (GBytes) image = build (data, error);
  if (!image)
    return FALSE;
  CUDAPIPE_GUARD_OR_RETURN (module->context, error, FALSE);
  CUDAPIPE_RIGHT_OF_WAY;
  return CUDAPIPE_CALL (error, cuModuleLoadData, &module->handle, g_bytes_get_data (image, NULL));
}

CudapipeModule *
cudapipe_module_acquire (CudapipeContext *context, const char *key, CudapipeModuleBuild build,
    gconstpointer data, GError **error)
{
  CudapipeModule *module = find_or_add (context, key);

  if (load (module, build, data, error))
    return module;
  cudapipe_module_release (module);
  return NULL;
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
