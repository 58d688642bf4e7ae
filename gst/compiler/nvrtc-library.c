/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the copies of NVRTC on this machine, loads one when it is needed, and calls it. */
#include "compiler/nvrtc-library.h"

#include "compiler/cache.h"
#include "compiler/exit-guard.h"
#include "cuda/debug.h"
#include "cuda/fail.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdint.h>
#include <sys/stat.h>

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-nvrtc", "Finding and loading NVRTC")

#define LIBNAME_VARIABLE "GST_CUDA_NVRTC_LIBNAME"
#define MAX_LOG_SIZE 8000

#define FUNCTIONS(X) \
  X (nvrtcVersion) \
  X (nvrtcGetNumSupportedArchs) \
  X (nvrtcGetSupportedArchs) \
  X (nvrtcGetErrorString) \
  X (nvrtcCreateProgram) \
  X (nvrtcDestroyProgram) \
  X (nvrtcCompileProgram) \
  X (nvrtcGetProgramLogSize) \
  X (nvrtcGetProgramLog) \
  X (nvrtcGetPTXSize) \
  X (nvrtcGetPTX) \
  X (nvrtcGetCUBINSize) \
  X (nvrtcGetCUBIN)

typedef struct {
  CudapipeNvrtc public;
  gboolean loaded;
#define DECLARE(name) __typeof__ (name) *(name);
  FUNCTIONS (DECLARE)
  /* NULL in older releases. */
  nvrtcResult (*set_flow_callback) (nvrtcProgram, int (*) (void *, void *), void *);
} Library;

static const char *const usual_names[] = { "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so",
  NULL };

static GMutex lock;
static GHashTable *libraries; /* by real path */

/* NVRTC opens its library of built-ins by name, which fails in a folder that the dynamic loader
 * does not search. */
static void
load_builtins (const Library *library)
{
  g_autofree char *folder = g_path_get_dirname (library->public.path);
  int major = 0, minor = 0;

  library->nvrtcVersion (&major, &minor);
  g_autofree char *path = g_strdup_printf ("%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
  (void) dlopen (path, RTLD_LAZY);
}

static gboolean
load_locked (Library *library, GError **error)
{
  if (library->loaded)
    return TRUE;

  gint64 start = g_get_monotonic_time ();
  void *handle = cudapipe_exit_guard_open (library->public.path);
  if (!handle)
    return CUDAPIPE_FAIL (error, UNAVAILABLE, "%s", dlerror ());

  const struct {
    const char *name;
    void **address;
  } symbols[] = {
#define SYMBOL(name) { #name, (void **) &library->name },
    FUNCTIONS (SYMBOL)
  };
  for (guint i = 0; i < G_N_ELEMENTS (symbols); i++) {
    *symbols[i].address = dlsym (handle, symbols[i].name);
    if (!*symbols[i].address)
      return CUDAPIPE_FAIL (
          error, UNAVAILABLE, "%s has no %s", library->public.path, symbols[i].name);
  }
  *(void **) &library->set_flow_callback = dlsym (handle, "nvrtcSetFlowCallback");
  load_builtins (library);
  GST_INFO (
      "loaded %s in %.0f ms", library->public.path, (g_get_monotonic_time () - start) / 1000.0);
  library->loaded = TRUE;
  return TRUE;
}

static gboolean
ask_abilities (Library *library, GError **error)
{
  CudapipeNvrtcAbilities *abilities = &library->public.abilities;
  const char *failed = NULL;
  int major, minor;

  if (!load_locked (library, error))
    return FALSE;
  if (library->nvrtcVersion (&major, &minor) != NVRTC_SUCCESS)
    failed = "nvrtcVersion";
  else if (library->nvrtcGetNumSupportedArchs (&abilities->n_architectures) != NVRTC_SUCCESS ||
      abilities->n_architectures < 1 || abilities->n_architectures > CUDAPIPE_MAX_ARCHITECTURES)
    failed = "nvrtcGetNumSupportedArchs";
  else if (library->nvrtcGetSupportedArchs (abilities->architectures) != NVRTC_SUCCESS)
    failed = "nvrtcGetSupportedArchs";
  if (failed)
    return CUDAPIPE_FAIL (error, UNAVAILABLE, "%s failed in %s", failed, library->public.path);
  abilities->version = major * 1000 + minor * 10;
  return TRUE;
}

static gboolean
learn_abilities (Library *library, const char *file_identity, GError **error)
{
  CudapipeNvrtcAbilities *abilities = &library->public.abilities;
  g_autofree char *key = g_strconcat ("abilities of ", file_identity, NULL);
  g_autoptr (GBytes) known = cudapipe_cache_load (key);

  if (known && g_bytes_get_size (known) == sizeof *abilities) {
    memcpy (abilities, g_bytes_get_data (known, NULL), sizeof *abilities);
    return TRUE;
  }
  if (!ask_abilities (library, error))
    return FALSE;

  g_autoptr (GBytes) learnt = g_bytes_new_static (abilities, sizeof *abilities);
  cudapipe_cache_store (key, learnt);
  return TRUE;
}

/* NULL with no error if there is no such file. */
static const CudapipeNvrtc *
library_at (const char *path, GError **error)
{
  g_autofree char *real_path = realpath (path, NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  struct stat status;

  if (!real_path || stat (real_path, &status) != 0)
    return NULL;
  if (!libraries)
    libraries = g_hash_table_new (g_str_hash, g_str_equal);
  if (g_hash_table_contains (libraries, real_path))
    return g_hash_table_lookup (libraries, real_path);

  g_autofree char *file_identity = g_strdup_printf ("%s, %jd bytes, modified %jd.%09ld", real_path,
      (intmax_t) status.st_size, (intmax_t) status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  Library library = { .public.path = real_path };
  if (!learn_abilities (&library, file_identity, error))
    return NULL;
  library.public.identity =
      g_strdup_printf ("NVRTC %d at %s", library.public.abilities.version, file_identity);

  CudapipeNvrtc *kept = g_memdup2 (&library, sizeof library);
  g_hash_table_insert (libraries, g_steal_pointer (&real_path), kept);
  return kept;
}

typedef struct {
  const char *const *names;
  CudapipeNvrtcFilter accept;
  gconstpointer data;

  const CudapipeNvrtc *found;
  gboolean saw_any;
  GError *problem; /* with the first file that could not be used */
} Search;

static void
try_file (Search *search, const char *path)
{
  const CudapipeNvrtc *nvrtc = library_at (path, search->problem ? NULL : &search->problem);

  search->saw_any |= nvrtc != NULL;
  if (nvrtc && (!search->accept || search->accept (nvrtc, search->data)))
    search->found = nvrtc;
}

static void
try_folder (Search *search, const char *folder)
{
  for (guint i = 0; *folder && search->names[i] && !search->found; i++) {
    g_autofree char *path = g_build_filename (folder, search->names[i], NULL);
    try_file (search, path);
  }
}

static void
try_toolkit (Search *search, const char *toolkit)
{
  static const char *const folders[] = { "lib64", "lib", "lib/x86_64-linux-gnu",
    "lib/aarch64-linux-gnu" };

  for (guint i = 0; toolkit && *toolkit && i < G_N_ELEMENTS (folders); i++) {
    g_autofree char *folder = g_build_filename (toolkit, folders[i], NULL);
    try_folder (search, folder);
  }
}

/* The dynamic loader is tried last, because the only way to ask it is to load the library. */
static void
try_dynamic_loader (Search *search)
{
  for (guint i = 0; search->names[i] && !search->found; i++) {
    void *handle = cudapipe_exit_guard_open (search->names[i]);
    Dl_info info;
    if (handle && dladdr (dlsym (handle, "nvrtcVersion"), &info))
      try_file (search, info.dli_fname);
  }
}

static void
try_folders_in (Search *search, const char *variable)
{
  const char *path = g_getenv (variable);
  g_auto (GStrv) folders = g_strsplit (path ? path : "", ":", -1);

  for (guint i = 0; folders[i]; i++)
    try_folder (search, folders[i]);
}

static void
try_everywhere (Search *search)
{
  const char *toolkits[] = { g_getenv ("CUDA_HOME"), g_getenv ("CUDA_PATH"), CUDAPIPE_TOOLKIT,
    "/usr/local/cuda", "/opt/cuda", "/usr" };

  try_folders_in (search, "LD_LIBRARY_PATH");
  for (guint i = 0; i < G_N_ELEMENTS (toolkits); i++)
    try_toolkit (search, toolkits[i]);
  try_folders_in (search, "CUDAPIPE_NVRTC_PATH");
  try_dynamic_loader (search);
}

static const CudapipeNvrtc *
finish_search (Search *search, const char *otherwise, GError **error)
{
  g_autoptr (GError) problem = search->problem;

  if (!search->saw_any)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE,
        "Compiling a kernel needs NVRTC, but %s. Install it (the package cuda-nvrtc-13-0, "
        "cuda-nvrtc-12-9 or libnvrtc12, the whole CUDA Toolkit, or pip's cudapipe[nvrtc]), or "
        "set " LIBNAME_VARIABLE " to the path of its libnvrtc.so.",
        problem ? problem->message : otherwise);
  return search->found;
}

const CudapipeNvrtc *
cudapipe_nvrtc_find (CudapipeNvrtcFilter accept, gconstpointer data, GError **error)
{
  const char *chosen[] = { g_getenv (LIBNAME_VARIABLE), NULL };
  gboolean is_chosen = chosen[0] && *chosen[0];
  Search search = { is_chosen ? chosen : usual_names, accept, data };

  if (!cudapipe_exit_guard_enter (error))
    return NULL;
  if (is_chosen && strchr (chosen[0], '/'))
    try_file (&search, chosen[0]);
  else
    try_everywhere (&search);
  if (!cudapipe_exit_guard_leave (error)) {
    g_clear_error (&search.problem);
    return NULL;
  }

  g_autofree char *otherwise = is_chosen
      ? g_strdup_printf (LIBNAME_VARIABLE " names %s, which was not found", chosen[0])
      : g_strdup ("neither libnvrtc.so.13 nor libnvrtc.so.12 was found");
  return finish_search (&search, otherwise, error);
}

char *
cudapipe_nvrtc_describe_search (void)
{
  const char *chosen = g_getenv (LIBNAME_VARIABLE);

  if (chosen && *chosen)
    return g_strdup_printf ("only as %s, since " LIBNAME_VARIABLE " is set", chosen);
  return g_strdup (
      "in LD_LIBRARY_PATH, CUDA_HOME, CUDA_PATH, the build's toolkit (" CUDAPIPE_TOOLKIT
      "), /usr/local/cuda, /opt/cuda, CUDAPIPE_NVRTC_PATH and the system's libraries");
}

const CudapipeNvrtc *
cudapipe_nvrtc_of_toolkit (const char *toolkit, GError **error)
{
  Search search = { usual_names };
  g_autofree char *otherwise = g_strdup_printf ("there is none under %s", toolkit);

  try_toolkit (&search, toolkit);
  return finish_search (&search, otherwise, error);
}

static gboolean
check (const Library *library, nvrtcResult result, const char *call, GError **error)
{
  return result == NVRTC_SUCCESS ||
      CUDAPIPE_FAIL (error, DRIVER, "%s failed: %s", call, library->nvrtcGetErrorString (result));
}

#define CALL(library, error, function, ...) \
  check (library, (library)->function (__VA_ARGS__), #function, error)

static char *
read_log (const Library *library, nvrtcProgram program)
{
  size_t size;

  if (!CALL (library, NULL, nvrtcGetProgramLogSize, program, &size))
    return g_strdup ("");
  g_autofree char *log = g_malloc0 (size + 1);
  if (!CALL (library, NULL, nvrtcGetProgramLog, program, log))
    return g_strdup ("");
  return g_strstrip (g_utf8_make_valid (log, MIN (strlen (log), MAX_LOG_SIZE)));
}

static int
should_cancel (void *unused, void *reserved)
{
  return cudapipe_exit_guard_is_waiting ();
}

static gboolean
run_compiler (const Library *library, nvrtcProgram program, GPtrArray *options, GString *warnings,
    GError **error)
{
  /* NVRTC refuses a NULL payload for its callback. */
  if (library->set_flow_callback)
    library->set_flow_callback (program, should_cancel, program);

  nvrtcResult result =
      library->nvrtcCompileProgram (program, options->len, (const char *const *) options->pdata);
  g_autofree char *log = read_log (library, program);

  if (result == NVRTC_SUCCESS) {
    g_string_append_printf (warnings, "%s%s", log, *log ? "\n" : "");
    return TRUE;
  }
  if (result == NVRTC_ERROR_COMPILATION && *log)
    return CUDAPIPE_FAIL (error, EFFECT, "%s", log);
  return CUDAPIPE_FAIL (error, DRIVER, "nvrtcCompileProgram failed: %s%s%s",
      library->nvrtcGetErrorString (result), *log ? ": " : "", log);
}

static GBytes *
read_output (const Library *library, nvrtcProgram program, gboolean ptx, GError **error)
{
  size_t size;

  if (!(ptx ? CALL (library, error, nvrtcGetPTXSize, program, &size)
            : CALL (library, error, nvrtcGetCUBINSize, program, &size)))
    return NULL;
  g_autofree char *output = g_malloc (size);
  if (!(ptx ? CALL (library, error, nvrtcGetPTX, program, output)
            : CALL (library, error, nvrtcGetCUBIN, program, output)))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&output), size);
}

static GBytes *
load_and_compile (Library *library, const char *source, GHashTable *headers, GPtrArray *options,
    gboolean ptx, GString *warnings, GError **error)
{
  g_mutex_lock (&lock);
  gboolean loaded = load_locked (library, error);
  g_mutex_unlock (&lock);
  if (!loaded)
    return NULL;

  guint n_headers;
  g_autofree const char **names =
      (const char **) g_hash_table_get_keys_as_array (headers, &n_headers);
  g_autofree const char **texts = g_new (const char *, n_headers);
  for (guint i = 0; i < n_headers; i++)
    texts[i] = g_hash_table_lookup (headers, names[i]);

  nvrtcProgram program;
  if (!CALL (library, error, nvrtcCreateProgram, &program, source, "cudapipe.cu", n_headers, texts,
          names))
    return NULL;
  GBytes *output = run_compiler (library, program, options, warnings, error)
      ? read_output (library, program, ptx, error)
      : NULL;
  library->nvrtcDestroyProgram (&program);
  return output;
}

GBytes *
cudapipe_nvrtc_compile (const CudapipeNvrtc *nvrtc, const char *source, GHashTable *headers,
    GPtrArray *options, gboolean ptx, GString *warnings, GError **error)
{
  if (!cudapipe_exit_guard_enter (error))
    return NULL;
  g_autoptr (GBytes) output =
      load_and_compile ((Library *) nvrtc, source, headers, options, ptx, warnings, error);
  return cudapipe_exit_guard_leave (error) ? g_steal_pointer (&output) : NULL;
}
