/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding NVRTC, choosing a form of code, and the disk cache. */
#include "compiler/cache.h"
#include "compiler/compiler.h"
#include "cudapipe-emulator.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <glib/gstdio.h>
#include <sys/wait.h>

#define SOURCE "extern \"C\" __global__ void one (int *out) { *out = 1; }\n"

static const CudapipeTarget hopper = { 90, 13000 };

/* The toolkit's own, even when the emulator is in use. */
static const CudapipeNvrtc *
require_real_nvrtc (void)
{
  hide_emulated_nvrtc ();
  const CudapipeNvrtc *nvrtc = cudapipe_nvrtc_find (NULL, NULL, NULL);

  if (!nvrtc)
    skip_test ("needs the CUDA Toolkit's NVRTC");
  return nvrtc;
}

static void
assert_form (int nvrtc_version, int newest, CudapipeTarget target, CudapipeCodeForm expected)
{
  CudapipeNvrtcAbilities abilities = { nvrtc_version, 4, { 75, 80, 86, newest } };
  CudapipeCodeForm form = cudapipe_code_form_for_target (&abilities, &target);

  assert_equals_int (form.architecture, expected.architecture);
  if (expected.architecture) {
    assert_equals_int (form.ptx, expected.ptx);
    assert_equals_int (form.relabel, expected.relabel);
  }
}

static void
form_suits_the_driver_and_the_gpu (void)
{
  assert_form (13000, 90, (CudapipeTarget){ 90, 13000 }, (CudapipeCodeForm){ 90 });
  assert_form (12000, 90, (CudapipeTarget){ 86, 13000 }, (CudapipeCodeForm){ 86 });
  /* NVRTC is newer than the driver, by a minor and then by a major version. */
  assert_form (12090, 90, (CudapipeTarget){ 90, 12020 }, (CudapipeCodeForm){ 90 });
  assert_form (13000, 90, (CudapipeTarget){ 90, 12020 }, (CudapipeCodeForm){ 90, TRUE, TRUE });
  assert_form (13000, 120, (CudapipeTarget){ 120, 12080 }, (CudapipeCodeForm){ 86, TRUE, TRUE });
  /* It is older than the GPU, and then too new for it. */
  assert_form (12000, 90, (CudapipeTarget){ 120, 13000 }, (CudapipeCodeForm){ 90, TRUE });
  assert_form (13000, 90, (CudapipeTarget){ 61, 13000 }, (CudapipeCodeForm){ 0 });
}

static void
absent_nvrtc_says_what_to_install (void)
{
  const char *names[] = { "libnvrtc.so.99", scratch_write ("junk.so", "not a library") };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (GError) error = NULL;
    g_setenv ("GST_CUDA_NVRTC_LIBNAME", names[i], TRUE);
    fail_if (cudapipe_compiler_is_available (&hopper, NULL));
    fail_if (cudapipe_compile (SOURCE, &hopper, &error));
    assert_contains (error->message, names[i]);
    assert_contains (error->message, "cuda-nvrtc-");
  }
}

static void
too_old_a_gpu_says_what_to_install (void)
{
  g_autoptr (GError) error = NULL;

  require_real_nvrtc ();
  fail_if (cudapipe_compiler_is_available (&(CudapipeTarget){ 20, 13000 }, &error));
  assert_contains (error->message, "compute capability 2.0");
}

static void
version_12_alone_is_found_under_cuda_home (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *library = NULL;
  gsize size;

  require_emulator ();
  use_empty_cache ();
  assert_ok (g_file_get_contents (g_getenv ("GST_CUDA_NVRTC_LIBNAME"), &library, &size, &error));
  const char *path = scratch_write_data ("toolkit/lib64/libnvrtc.so.12", library, size);
  hide_emulated_nvrtc ();
  g_setenv ("CUDA_HOME", scratch_path ("toolkit"), TRUE);

  const CudapipeNvrtc *nvrtc = cudapipe_compiler_for_target (&hopper, &error);
  assert_ok (nvrtc);
  g_autofree char *real_path = realpath (path, NULL);
  assert_equals_string (nvrtc->path, real_path);
}

static void
real_nvrtc_gives_each_form (void)
{
  const CudapipeNvrtc *nvrtc = require_real_nvrtc ();
  int version = nvrtc->abilities.version;
  g_autoptr (GError) error = NULL;

  use_empty_cache ();
  g_autoptr (GBytes) cubin = cudapipe_compile (SOURCE, &(CudapipeTarget){ 80, version }, &error);
  assert_ok (cubin);
  fail_unless (memcmp (g_bytes_get_data (cubin, NULL), "\177ELF", 4) == 0);

  g_autoptr (GBytes) ptx = cudapipe_compile (SOURCE, &(CudapipeTarget){ 990, version }, &error);
  assert_ok (ptx);
  assert_contains ((const char *) g_bytes_get_data (ptx, NULL), ".entry one");

  g_autoptr (GBytes) portable = cudapipe_compile_with (
      nvrtc, cudapipe_code_form_portable (&nvrtc->abilities), SOURCE, &error);
  assert_ok (portable);
  assert_contains ((const char *) g_bytes_get_data (portable, NULL), "\n.version 8.0\n");
}

static gpointer
compile_source (gpointer source)
{
  g_autoptr (GError) error = NULL;
  GBytes *code = cudapipe_compile (source, &hopper, &error);

  assert_ok (code);
  return code;
}

static gint64
compiles_needed (const char *source)
{
  gint64 before = CUDAPIPE_EMULATOR (get_calls) ("nvrtcCompileProgram");

  g_bytes_unref (compile_source ((gpointer) source));
  return CUDAPIPE_EMULATOR (get_calls) ("nvrtcCompileProgram") - before;
}

static void
threads_share_one_compile (void)
{
  GThread *threads[6];

  require_emulator ();
  use_empty_cache ();
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, compile_source, SOURCE);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_bytes_unref (g_thread_join (threads[i]));
  assert_equals_int (CUDAPIPE_EMULATOR (get_calls) ("nvrtcCompileProgram"), 1);
  assert_equals_int (compiles_needed (SOURCE), 0);
  assert_equals_int (compiles_needed (SOURCE "\n"), 1);
}

static void
a_hit_from_another_process_does_not_load_nvrtc (void)
{
  int status;

  use_empty_cache ();
  hide_emulated_nvrtc ();
  pid_t child = fork ();
  if (child == 0)
    _exit (!cudapipe_compile (SOURCE, &hopper, NULL));
  waitpid (child, &status, 0);

  const CudapipeNvrtc *nvrtc = require_real_nvrtc ();
  assert_equals_int (status, 0);
  g_bytes_unref (compile_source (SOURCE));
  fail_if (dlopen (nvrtc->path, RTLD_LAZY | RTLD_NOLOAD));
}

static void
an_unwritable_cache_costs_a_compile (void)
{
  require_emulator ();
  scratch_write ("file", "");
  g_setenv ("CUDAPIPE_CACHE_DIR", scratch_path ("file/cache"), TRUE);
  assert_equals_int (compiles_needed (SOURCE), 1);
  assert_equals_int (compiles_needed (SOURCE), 1);
}

static gboolean
is_cached (const char *key)
{
  g_autoptr (GBytes) found = cudapipe_cache_load (key);
  return found != NULL;
}

static void
every_kind_of_damage_is_a_miss (void)
{
  g_autoptr (GBytes) contents = g_bytes_new_static ("contents", 8);
  const char *folder = use_empty_cache ();
  g_autofree char *data = NULL;
  gsize size;

  cudapipe_cache_store ("key", contents);
  g_autoptr (GBytes) found = cudapipe_cache_load ("key");
  fail_unless (found && g_bytes_equal (found, contents));

  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  g_autofree char *name = g_build_filename ("cache", g_dir_read_name (listing), NULL);
  fail_unless (g_file_get_contents (scratch_path (name), &data, &size, NULL));
  for (gsize i = 0; i < size; i++) {
    scratch_write_data (name, data, i);
    fail_if (is_cached ("key"), "cut to %zu bytes", i);
    data[i] ^= 1;
    scratch_write_data (name, data, size);
    fail_if (is_cached ("key"), "byte %zu flipped", i);
    data[i] ^= 1;
  }
  cudapipe_cache_store ("key", contents);
  fail_unless (is_cached ("key"));
}

static void
keep_message (GstDebugCategory *category, GstDebugLevel level, const char *file,
    const char *function, int line, GObject *object, GstDebugMessage *message, gpointer log)
{
  g_string_append_printf (log, "%s\n", gst_debug_message_get (message));
}

static void
assert_logged (GString *log, const char *words)
{
  g_bytes_unref (compile_source (SOURCE));
  assert_contains (log->str, words);
  g_string_truncate (log, 0);
}

static void
the_log_says_why_a_kernel_was_compiled (void)
{
  g_autoptr (GString) log = g_string_new (NULL);
  g_autofree char *data = NULL;
  gsize size;

  use_empty_cache ();
  require_real_nvrtc ();
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (keep_message, log, NULL);
  gst_debug_set_threshold_from_string ("cudapipe-*:INFO", FALSE);
  assert_logged (log, "is not there\ncompiled ");

  g_bytes_unref (compile_source (SOURCE));
  fail_unless (g_str_has_prefix (log->str, "hit: "), "%s", log->str);
  g_autofree char *path = g_strchomp (g_strdup (log->str + strlen ("hit: ")));
  fail_unless (g_file_get_contents (path, &data, &size, NULL) && truncate (path, size - 1) == 0);
  assert_logged (log, "is cut short");
  data[strlen ("CUDAPIPE")]--;
  fail_unless (g_file_set_contents (path, data, size, NULL));
  assert_logged (log, "is from another version");
  gst_debug_remove_log_function (keep_message);
}

static void
the_least_recently_used_entry_goes_first (void)
{
  g_autoptr (GBytes) contents = g_bytes_new_take (g_malloc0 (400000), 400000);
  const gulong timestamp_step = 30000;

  use_empty_cache ();
  g_setenv ("CUDAPIPE_CACHE_MIB", "1", TRUE);
  const char *foreign = scratch_write ("cache/notes.txt", "not ours");
  cudapipe_cache_store ("a", contents);
  g_usleep (timestamp_step);
  cudapipe_cache_store ("b", contents);
  g_usleep (timestamp_step);
  fail_unless (is_cached ("a"));
  g_usleep (timestamp_step);
  cudapipe_cache_store ("c", contents);

  fail_unless (is_cached ("a") && !is_cached ("b") && is_cached ("c"));
  fail_unless (g_file_test (foreign, G_FILE_TEST_EXISTS));
}

/* Each process overwrites the entry with its own byte. A reader must always find one, whole. */
static int
write_and_read_back (guint8 fill)
{
  guint8 *data = memset (g_malloc (50000), fill, 50000);
  g_autoptr (GBytes) contents = g_bytes_new_take (data, 50000);

  for (int i = 0; i < 20; i++) {
    cudapipe_cache_store ("key", contents);
    g_autoptr (GBytes) found = cudapipe_cache_load ("key");
    const guint8 *bytes = found ? g_bytes_get_data (found, NULL) : NULL;
    if (!bytes || g_bytes_get_size (found) != 50000 || memcmp (bytes, bytes + 1, 49999) != 0)
      return 1;
  }
  return 0;
}

static void
processes_can_write_one_entry_at_once (void)
{
  use_empty_cache ();
  for (int i = 0; i < 4; i++) {
    if (fork () == 0)
      _exit (write_and_read_back (i));
  }
  for (int i = 0, status; i < 4; i++) {
    fail_unless (wait (&status) > 0);
    assert_equals_int (status, 0);
  }
}

TEST_MAIN (TEST (form_suits_the_driver_and_the_gpu), TEST (absent_nvrtc_says_what_to_install),
    TEST (too_old_a_gpu_says_what_to_install), TEST (version_12_alone_is_found_under_cuda_home),
    TEST (real_nvrtc_gives_each_form), TEST (threads_share_one_compile),
    TEST (a_hit_from_another_process_does_not_load_nvrtc),
    TEST (an_unwritable_cache_costs_a_compile), TEST (every_kind_of_damage_is_a_miss),
    TEST (the_log_says_why_a_kernel_was_compiled), TEST (the_least_recently_used_entry_goes_first),
    TEST (processes_can_write_one_entry_at_once))
