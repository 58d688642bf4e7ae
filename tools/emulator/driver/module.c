/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads modules, and finds their functions and variables. */
#include "module.h"

#include "device.h"
#include "image.h"
#include "memory.h"

#include <glib/gstdio.h>
#include <link.h>

typedef struct {
  EmuObject object;
  void *library;
  /* Both by name. */
  GHashTable *functions, *variables;
} Module;

static GHashTable *live_functions;

static void
function_free (gpointer data)
{
  EmuFunction *function = data;

  g_hash_table_remove (live_functions, function);
  g_free (function->title);
  g_free (function);
}

static void
module_free (EmuObject *object)
{
  Module *module = (Module *) object;

  g_hash_table_unref (module->functions);
  g_hash_table_unref (module->variables);
  dlclose (module->library);
  g_free (module);
}

static CUresult
find_module (CUmodule handle, const EmuContext *context, Module **module)
{
  return emu_object_find (handle, CUDAPIPE_EMULATOR_MODULES, context, module);
}

/* The driver's rules for which code a device and a driver can take. */
static CUresult
check_compatible (const EmuImageInfo *info)
{
  gint64 arch = EMU_SETTING (DEVICE_ARCH), driver = EMU_SETTING (DRIVER_VERSION);

  if (info->is_ptx && info->nvrtc_version > driver)
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (info->is_ptx)
    return info->arch <= arch ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
  return info->arch <= arch && info->arch / 10 == arch / 10 ? CUDA_SUCCESS
                                                            : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/* The loader knows a library by its path, so each load needs a new one to get its own variables. */
static CUresult
open_library (GBytes *code, void **library)
{
  static guint serial;
  g_autofree char *pattern = g_strdup_printf ("cudapipe-module-%u-XXXXXX.so", serial++);
  g_autofree char *path = NULL;
  g_autoptr (GError) error = NULL;
  int file = g_file_open_tmp (pattern, &path, &error);

  if (file < 0)
    return EMU_REFUSE (CUDA_ERROR_OPERATING_SYSTEM, "%s", error->message);
  g_close (file, NULL);
  if (g_file_set_contents_full (path, g_bytes_get_data (code, NULL), g_bytes_get_size (code),
          G_FILE_SET_CONTENTS_NONE, 0600, &error))
    *library = dlopen (path, RTLD_NOW | RTLD_LOCAL);
  g_unlink (path);
  if (error || !*library)
    return EMU_REFUSE (
        CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, "%s", error ? error->message : dlerror ());
  return CUDA_SUCCESS;
}

static CUresult
load (CUmodule *handle, const void *image, EmuContext *context)
{
  EmuImageInfo info;
  void *library = NULL;

  EMU_REQUIRE (handle && image);
  g_autoptr (GBytes) code = emu_image_is_emulated (image) ? emu_image_unpack (image, &info) : NULL;
  if (!code)
    return CUDA_ERROR_INVALID_IMAGE;
  EMU_TRY (check_compatible (&info));
  EMU_TRY (open_library (code, &library));

  Module *module = g_new0 (Module, 1);
  module->library = library;
  module->functions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, function_free);
  module->variables = g_hash_table_new_full (
      g_str_hash, g_str_equal, g_free, (GDestroyNotify) emu_range_remove_variable);
  *handle = emu_object_add (&module->object, CUDAPIPE_EMULATOR_MODULES, context, module_free);
  EMU_COUNT (CONTEXT_WAITS, context->device, 1);
  return CUDA_SUCCESS;
}

CUresult
cuModuleLoadData (CUmodule *handle, const void *image)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  return load (handle, image, call.context);
}

CUresult
cuModuleLoadDataEx (
    CUmodule *handle, const void *image, unsigned n_options, CUjit_option *options, void **values)
{
  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (n_options == 0 || (options && values));
  return load (handle, image, call.context);
}

CUresult
cuModuleUnload (CUmodule handle)
{
  Module *module;

  EMU_BEGIN (EMU_NEEDS_CONTEXT | EMU_RELEASES);
  EMU_COUNT (CONTEXT_WAITS, call.context->device, 1);
  emu_context_drain (call.context);
  EMU_TRY (find_module (handle, call.context, &module));
  emu_object_destroy (&module->object);
  return call.late_error;
}

/* dlsym alone would also find what the C library defines. */
static void *
find_symbol (const Module *module, const char *name, int type, gsize *size)
{
  void *address = dlsym (module->library, name), *owner = NULL, *own = NULL;
  const ElfW (Sym) *symbol = NULL;
  Dl_info info;

  if (!address || dlinfo (module->library, RTLD_DI_LINKMAP, &own) != 0 ||
      !dladdr1 (address, &info, &owner, RTLD_DL_LINKMAP) || owner != own ||
      !dladdr1 (address, &info, (void **) &symbol, RTLD_DL_SYMENT) || !symbol ||
      ELF64_ST_TYPE (symbol->st_info) != type)
    return NULL;
  *size = symbol->st_size;
  return address;
}

CUresult
cuModuleGetFunction (CUfunction *handle, CUmodule module_handle, const char *name)
{
  Module *module;
  gsize size;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (handle && name);
  EMU_TRY (find_module (module_handle, call.context, &module));

  EmuFunction *function = g_hash_table_lookup (module->functions, name);
  if (!function) {
    g_autofree char *description = g_strconcat (EMU_KERNEL_PREFIX, name, NULL);
    const EmuKernel *kernel = dlsym (module->library, description);

    /* Without extern "C", the kernel's own symbol is mangled, here as on a GPU. */
    if (!kernel || !find_symbol (module, name, STT_FUNC, &size))
      return CUDA_ERROR_NOT_FOUND;
    function = g_new (EmuFunction, 1);
    *function = (EmuFunction){ kernel, g_strdup_printf ("kernel '%s'", name), call.context,
      EMU_SHARED_BYTES };
    g_hash_table_insert (module->functions, g_strdup (name), function);
    if (!live_functions)
      live_functions = g_hash_table_new (NULL, NULL);
    g_hash_table_add (live_functions, function);
  }
  *handle = (CUfunction) function;
  return CUDA_SUCCESS;
}

CUresult
cuModuleGetGlobal (CUdeviceptr *pointer, size_t *size, CUmodule handle, const char *name)
{
  Module *module;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (name);
  EMU_TRY (find_module (handle, call.context, &module));

  EmuRange *range = g_hash_table_lookup (module->variables, name);
  if (!range) {
    gsize bytes;
    void *address = find_symbol (module, name, STT_OBJECT, &bytes);

    if (!address)
      return CUDA_ERROR_NOT_FOUND;
    range = emu_range_add_variable (call.context, address, bytes);
    g_hash_table_insert (module->variables, g_strdup (name), range);
  }
  if (pointer)
    *pointer = (guintptr) range->start;
  if (size)
    *size = range->size;
  return CUDA_SUCCESS;
}

CUresult
emu_function_find (CUfunction handle, const EmuContext *context, EmuFunction **function)
{
  *function = live_functions ? g_hash_table_lookup (live_functions, handle) : NULL;
  if (!*function)
    return EMU_REFUSE (CUDA_ERROR_INVALID_HANDLE, "%p is not a loaded function", (void *) handle);
  if ((*function)->context != context)
    return EMU_REFUSE (CUDA_ERROR_INVALID_HANDLE, "the function belongs to another context");
  return CUDA_SUCCESS;
}

CUresult
cuFuncGetAttribute (int *value, CUfunction_attribute attribute, CUfunction handle)
{
  EmuFunction *function;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (value && attribute < CU_FUNC_ATTRIBUTE_MAX);
  EMU_TRY (emu_function_find (handle, call.context, &function));
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *value = MIN (function->kernel->max_threads, EMU_MAX_THREADS);
  else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    *value = function->max_dynamic_shared_bytes;
  else if (attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION ||
      attribute == CU_FUNC_ATTRIBUTE_BINARY_VERSION)
    *value = EMU_SETTING (DEVICE_ARCH);
  else
    *value = 0;
  return CUDA_SUCCESS;
}

CUresult
cuFuncSetAttribute (CUfunction handle, CUfunction_attribute attribute, int value)
{
  EmuFunction *function;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  EMU_TRY (emu_function_find (handle, call.context, &function));
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
    return CUDA_SUCCESS;
  EMU_REQUIRE (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EMU_REQUIRE (value >= 0 && value <= EMU_MAX_SHARED_BYTES);
  function->max_dynamic_shared_bytes = value;
  return CUDA_SUCCESS;
}
