/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses an NVRTC and a form of code for a GPU, and compiles through the disk cache. Threads that
 * want the same code at once share one compile. */
#include "compiler/compiler.h"

#include "compiler/cache.h"
#include "compiler/exit-guard.h"
#include "compiler/headers.h"
#include "compiler/usings.h"
#include "cuda/debug.h"
#include "cuda/fail.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-compiler", "Compiling kernels")

/* What CUDA 12.0, the oldest driver that is supported, can read. */
#define OLDEST_PTX_VERSION "8.0"
#define OLDEST_PTX_MAX_ARCHITECTURE 90
#define NEWER_PTX_HINT ".pragma \"used_bytes_mask"

static int
newest_architecture (const CudapipeNvrtcAbilities *abilities, int limit)
{
  int newest = 0;

  for (int i = 0; i < abilities->n_architectures; i++) {
    if (abilities->architectures[i] <= limit)
      newest = MAX (newest, abilities->architectures[i]);
  }
  return newest;
}

CudapipeCodeForm
cudapipe_code_form_for_target (
    const CudapipeNvrtcAbilities *abilities, const CudapipeTarget *target)
{
  int nearest = newest_architecture (abilities, target->architecture);

  /* A driver loads any cubin of its own major version, but no PTX that is newer than itself. */
  if (nearest == target->architecture && abilities->version / 1000 <= target->driver_version / 1000)
    return (CudapipeCodeForm){ nearest };
  if (abilities->version <= target->driver_version)
    return (CudapipeCodeForm){ nearest, .ptx = TRUE };
  return (CudapipeCodeForm){ newest_architecture (abilities,
                                 MIN (target->architecture, OLDEST_PTX_MAX_ARCHITECTURE)),
    .ptx = TRUE, .relabel = TRUE };
}

CudapipeCodeForm
cudapipe_code_form_portable (const CudapipeNvrtcAbilities *abilities)
{
  int oldest = G_MAXINT;

  for (int i = 0; i < abilities->n_architectures; i++)
    oldest = MIN (oldest, abilities->architectures[i]);
  return (
      CudapipeCodeForm){ oldest, .ptx = TRUE, .relabel = oldest <= OLDEST_PTX_MAX_ARCHITECTURE };
}

static gboolean
serves (const CudapipeNvrtc *nvrtc, gconstpointer target)
{
  return cudapipe_code_form_for_target (&nvrtc->abilities, target).architecture != 0;
}

static gboolean
serves_directly (const CudapipeNvrtc *nvrtc, gconstpointer target)
{
  return serves (nvrtc, target) &&
      !cudapipe_code_form_for_target (&nvrtc->abilities, target).relabel;
}

const CudapipeNvrtc *
cudapipe_compiler_for_target (const CudapipeTarget *target, GError **error)
{
  const CudapipeNvrtc *first = cudapipe_nvrtc_find (NULL, NULL, error);

  if (!first || serves_directly (first, target))
    return first;

  const CudapipeNvrtc *nvrtc = cudapipe_nvrtc_find (serves_directly, target, NULL);
  if (!nvrtc)
    nvrtc = cudapipe_nvrtc_find (serves, target, NULL);
  if (!nvrtc)
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE,
        "NVRTC %d.%d (%s) no longer supports this GPU, of compute capability %d.%d. Install "
        "NVRTC 12 (the package cuda-nvrtc-12-9 or libnvrtc12).",
        first->abilities.version / 1000, first->abilities.version % 1000 / 10, first->path,
        target->architecture / 10, target->architecture % 10);
  return nvrtc;
}

gboolean
cudapipe_compiler_is_available (const CudapipeTarget *target, GError **error)
{
  return cudapipe_compiler_for_target (target, error) != NULL;
}

/* The headers that came with this NVRTC, or else those that the project was built with. */
static gboolean
add_toolkit_includes (GPtrArray *options, const CudapipeNvrtc *nvrtc)
{
  g_autofree char *library_folder = g_path_get_dirname (nvrtc->path);
  g_autofree char *beside = g_canonicalize_filename ("../include", library_folder);
  const char *folders[] = { beside, CUDAPIPE_TOOLKIT "/include" };

  for (guint i = 0; i < G_N_ELEMENTS (folders); i++) {
    g_autofree char *header = g_build_filename (folders[i], "cuda_fp16.h", NULL);
    g_autofree char *cccl = g_build_filename (folders[i], "cccl", NULL);

    if (!g_file_test (header, G_FILE_TEST_EXISTS))
      continue;
    g_ptr_array_add (options, g_strconcat ("--include-path=", folders[i], NULL));
    if (g_file_test (cccl, G_FILE_TEST_IS_DIR))
      g_ptr_array_add (options, g_strconcat ("--include-path=", cccl, NULL));
    return TRUE;
  }
  return FALSE;
}

/* All that a compile depends on, but for its source. */
typedef struct {
  const CudapipeNvrtc *nvrtc;
  CudapipeCodeForm form;
  GPtrArray *options;
  GHashTable *headers;
} Setup;

static void
clear_setup (Setup *setup)
{
  g_ptr_array_unref (setup->options);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Setup, clear_setup)

/* No fast maths and no flushing to zero: the conversion kernels rely on denormals. */
static Setup
make_setup (const CudapipeNvrtc *nvrtc, CudapipeCodeForm form)
{
  GPtrArray *options = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (options, g_strdup ("--std=c++17"));
  /* Without this, NVRTC takes a generic lambda for host code. */
  g_ptr_array_add (options, g_strdup ("--device-as-default-execution-space"));
  /* A missing return would otherwise be a warning that nobody sees, and frames of junk. */
  g_ptr_array_add (options, g_strdup ("--diag-error=940"));
  g_ptr_array_add (options,
      g_strdup_printf ("--gpu-architecture=%s_%d", form.ptx ? "compute" : "sm", form.architecture));
  gboolean has_toolkit = add_toolkit_includes (options, nvrtc);
  return (Setup){ nvrtc, form, options, cudapipe_headers (has_toolkit) };
}

static char *
make_key (const Setup *setup, const char *source)
{
  GString *key = g_string_new (NULL);

  g_string_printf (key, "%s\n%s\n%s\n", setup->nvrtc->identity, cudapipe_headers_digest (),
      setup->form.relabel ? OLDEST_PTX_VERSION : "");
  for (guint i = 0; i < setup->options->len; i++)
    g_string_append_printf (key, "%s\n", (const char *) setup->options->pdata[i]);
  g_string_append_printf (key, "\n%s", source);
  return g_string_free (key, FALSE);
}

/* A driver refuses PTX by its version line alone. With that lowered, and a newer hint commented
 * out, it refuses only code that does use a newer instruction. */
static GBytes *
relabel_ptx (GBytes *ptx)
{
  static const char directive[] = "\n.version ";
  gsize size;
  const char *text = g_bytes_get_data (ptx, &size);
  const char *found = g_strstr_len (text, size, directive);

  if (!found)
    return g_bytes_ref (ptx);
  const char *number = found + strlen (directive);
  GString *changed = g_string_new_len (text, size);
  g_string_erase (changed, number - text, strspn (number, "0123456789."));
  g_string_insert (changed, number - text, OLDEST_PTX_VERSION);
  g_string_replace (changed, NEWER_PTX_HINT, "// " NEWER_PTX_HINT, 0);
  return g_string_free_to_bytes (changed);
}

static GBytes *
run_nvrtc (const Setup *setup, const char *source, GString *warnings, GError **error)
{
  return cudapipe_nvrtc_compile (
      setup->nvrtc, source, setup->headers, setup->options, setup->form.ptx, warnings, error);
}

static char *
find_complaint (const char *source, gconstpointer setup)
{
  g_autoptr (GString) warnings = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) code = run_nvrtc (setup, source, warnings, &error);

  return code ? NULL : g_strdup (error->message);
}

static GBytes *
compile (const Setup *setup, const char *source, GString *warnings, GError **error)
{
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GError) cause = NULL;
  g_autoptr (GBytes) code = run_nvrtc (setup, source, warnings, &cause);
  g_autofree char *mended = code
      ? NULL
      : cudapipe_usings_withdraw (source, cause->message, find_complaint, setup, warnings);

  if (mended) {
    g_clear_error (&cause);
    code = run_nvrtc (setup, mended, warnings, &cause);
  }
  GST_INFO ("%s %zu bytes of source for %s_%d in %.0f ms", code ? "compiled" : "failed to compile",
      strlen (source), setup->form.ptx ? "compute" : "sm", setup->form.architecture,
      (g_get_monotonic_time () - start) / 1000.0);
  GST_LOG ("the source was:\n%s", source);
  if (warnings->len)
    GST_INFO ("%s", warnings->str);
  if (!code) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return NULL;
  }
  return setup->form.relabel ? relabel_ptx (code) : g_steal_pointer (&code);
}

/* One compile, which every thread that wants the same code waits for. */
typedef struct {
  gboolean done;
  GBytes *code;
  GError *error;
} Job;

static GMutex jobs_lock;
static GCond job_done;
static GHashTable *jobs; /* those under way, by key */

static void
clear_job (gpointer data)
{
  Job *job = data;

  g_clear_pointer (&job->code, g_bytes_unref);
  g_clear_error (&job->error);
}

/* Finds or starts the job for this key. TRUE means that it is new, and the caller's to do.
 * Otherwise another thread has finished it by the return. */
static gboolean
claim_or_await (const char *key, Job **job)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&jobs_lock);

  if (!jobs)
    jobs = g_hash_table_new (g_str_hash, g_str_equal);
  *job = g_hash_table_lookup (jobs, key);
  if (!*job) {
    *job = g_atomic_rc_box_new0 (Job);
    g_hash_table_insert (jobs, (gpointer) key, *job);
    return TRUE;
  }
  GST_DEBUG ("waiting for another thread, which compiles the same source");
  g_atomic_rc_box_acquire (*job);
  while (!(*job)->done)
    g_cond_wait (&job_done, &jobs_lock);
  return FALSE;
}

static void
finish_job (const char *key, Job *job)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&jobs_lock);

  job->done = TRUE;
  g_hash_table_remove (jobs, key);
  g_cond_broadcast (&job_done);
}

static GBytes *
load_or_compile (const char *key, const Setup *setup, const char *source, GError **error)
{
  g_autoptr (GString) warnings = g_string_new (NULL);
  GBytes *code = cudapipe_cache_load (key);

  if (code)
    return code;
  code = compile (setup, source, warnings, error);
  if (code)
    cudapipe_cache_store (key, code);
  return code;
}

GBytes *
cudapipe_compile_afresh (const CudapipeNvrtc *nvrtc, CudapipeCodeForm form, const char *source,
    GString *warnings, GError **error)
{
  g_auto (Setup) setup = make_setup (nvrtc, form);
  return compile (&setup, source, warnings, error);
}

static GBytes *
share_compile (
    const CudapipeNvrtc *nvrtc, CudapipeCodeForm form, const char *source, GError **error)
{
  g_auto (Setup) setup = make_setup (nvrtc, form);
  g_autofree char *key = make_key (&setup, source);
  Job *job;

  if (claim_or_await (key, &job)) {
    job->code = load_or_compile (key, &setup, source, &job->error);
    finish_job (key, job);
  }

  GBytes *code = job->code ? g_bytes_ref (job->code) : NULL;
  if (!code)
    g_propagate_error (error, g_error_copy (job->error));
  g_atomic_rc_box_release_full (job, clear_job);
  return code;
}

GBytes *
cudapipe_compile_with (
    const CudapipeNvrtc *nvrtc, CudapipeCodeForm form, const char *source, GError **error)
{
  if (!cudapipe_exit_guard_enter (error))
    return NULL;
  g_autoptr (GBytes) code = share_compile (nvrtc, form, source, error);
  return cudapipe_exit_guard_leave (error) ? g_steal_pointer (&code) : NULL;
}

GBytes *
cudapipe_compile (const char *source, const CudapipeTarget *target, GError **error)
{
  const CudapipeNvrtc *nvrtc = cudapipe_compiler_for_target (target, error);

  if (!nvrtc)
    return NULL;
  return cudapipe_compile_with (
      nvrtc, cudapipe_code_form_for_target (&nvrtc->abilities, target), source, error);
}
