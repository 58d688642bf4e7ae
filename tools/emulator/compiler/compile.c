/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles a CUDA C++ program into a host shared object. It writes the sources and the prelude to a
 * temporary folder, and runs the host's compiler there, before and after rewriting. */
#include "compile.h"

#include "image.h"
#include "prelude-resource.h"
#include "rewrite.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define PRELUDE_RESOURCE "/cudapipe-emulator/prelude/"
#define INCLUDE_FOLDER "include/"
#define SOURCE_FOLDER "sources/"

static const char *const common_flags[] = { "-w", "-nostdinc", "-fsigned-char", "-fno-exceptions",
  "-fno-rtti", "-fdiagnostics-color=never", "-fno-show-column", NULL };

static const char *const code_flags[] = { "-O1", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden",
  "-fwhole-program", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off",
  "-fno-strict-aliasing", "-fwrapv", "-fno-threadsafe-statics", "-fno-stack-protector",
  "-fno-asynchronous-unwind-tables", "-fno-delete-null-pointer-checks", "-fsanitize=alignment",
  "-fsanitize-undefined-trap-on-error", "-nostdlib", "-Wl,-Bsymbolic,--no-undefined", NULL };

/* Most kernels here take far longer to compile than to run, and these passes cost more time than
 * they save. Other compilers refuse the flags, so the prelude says whether this one is GCC. */
#define GCC_MARK "__emulator_uses_gcc"
static const char *const gcc_flags[] = { "-fno-inline-functions-called-once", "-fno-tree-pta",
  "-fno-ipa-modref", "-fno-dse", "-fno-tree-dse", "-fno-ivopts", "-fno-tree-sink", "-fno-tree-slsr",
  "-fno-tree-bit-ccp", "-fno-shrink-wrap", "-fno-tree-reassoc", "-fno-cprop-registers",
  "-fno-forward-propagate", "-fira-region=one", NULL };

static gboolean
write_file (const char *folder, const char *name, const char *text, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);

  g_mkdir_with_parents (parent, 0700);
  return g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

/* `files` has each one's name and then its text. */
static void
add_file (GPtrArray *files, const char *folder, const char *name, const char *text)
{
  g_ptr_array_add (files, g_strconcat (folder, name, NULL));
  g_ptr_array_add (files, g_strdup (text));
}

static void
add_resources (GPtrArray *files, const char *subfolder)
{
  /* Waits for any thread that is opening the resource, which until then is NULL. */
  g_resources_get_info ("/", 0, NULL, NULL, NULL);
  GResource *resource = emu_prelude_get_resource ();
  g_autofree char *parent = g_strconcat (PRELUDE_RESOURCE, subfolder, NULL);
  g_auto (GStrv) names = g_resource_enumerate_children (resource, parent, 0, NULL);

  for (char **child = names; *child; child++) {
    g_autofree char *path = g_strconcat (parent, *child, NULL);
    g_autoptr (GBytes) text = g_resource_lookup_data (resource, path, 0, NULL);

    if (text)
      add_file (files, subfolder, *child, g_bytes_get_data (text, NULL));
  }
}

/* The toolkit's headers that one of the emulator's stands in for. */
static void
add_prelude (GPtrArray *files)
{
  static const char *const aliases[][2] = { { "cuda.h", "cuda_runtime.h" },
    { "cuda_runtime_api.h", "cuda_runtime.h" }, { "device_functions.h", "cuda_runtime.h" },
    { "device_launch_parameters.h", "cuda_runtime.h" }, { "vector_functions.h", "cuda_runtime.h" },
    { "vector_types.h", "cuda_runtime.h" },
    { "cooperative_groups/reduce.h", "cooperative_groups.h" } };

  for (guint i = 0; i < G_N_ELEMENTS (aliases); i++) {
    g_autofree char *text = g_strdup_printf ("#include <%s>\n", aliases[i][1]);

    add_file (files, INCLUDE_FOLDER, aliases[i][0], text);
  }
  add_resources (files, "");
  add_resources (files, INCLUDE_FOLDER);
}

/* A header's name is only a label. One that would lead out of the folder is given another. */
static char *
choose_file_name (const EmuSource *sources, guint index)
{
  const char *name = sources[index].name;

  if (index == 0 || g_path_is_absolute (name) || strstr (name, ".."))
    return g_strdup_printf ("__emulator_source_%u", index);
  return g_strdup (name);
}

static void
add_source (GPtrArray *files, const EmuSource *sources, guint count, guint index)
{
  const char *body = sources[index].text;
  g_autofree char *label = g_strescape (sources[index].name, NULL);
  g_autofree char *file_name = choose_file_name (sources, index);
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (
      text, "#line 1 \"%s\"\n%s\n", label, body + (g_str_has_prefix (body, "\ufeff") ? 3 : 0));
  for (guint i = 1; i < count; i++) {
    g_autofree char *other = choose_file_name (sources, i);

    if (g_str_equal (other, sources[i].name))
      continue;
    g_autofree char *before = g_strdup_printf ("include \"%s\"", sources[i].name);
    g_autofree char *after = g_strdup_printf ("include \"%s\"", other);
    g_string_replace (text, before, after, 0);
  }
  add_file (files, SOURCE_FOLDER, file_name, text->str);
}

/* From "file:3: error" to "file(3): error". */
static void
append_diagnostics (GString *log, const char *diagnostics)
{
  g_autofree char *valid = g_utf8_make_valid (diagnostics, -1);
  g_autoptr (GRegex) place = g_regex_new (
      "^(.+?):(\\d+):(?:\\d+:)? (?:fatal )?(error|note|  )", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *restyled = g_regex_replace (place, valid, -1, 0, "\\1(\\2): \\3", 0, NULL);

  g_string_append (log, restyled ? restyled : valid);
}

static const char *
get_compiler (void)
{
  const char *compiler = g_getenv ("CUDAPIPE_EMULATOR_CXX");

  return compiler && *compiler ? compiler : "c++";
}

static gboolean
run_compiler (const char *standard, const char *const *flags, const char *const *files,
    char **output, GString *log, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *const *lists[] = { common_flags, flags, files };

  g_strv_builder_add (builder, get_compiler ());
  g_strv_builder_add (builder, standard);
  if (emu_image_uses_fma ())
    g_strv_builder_add (builder, "-mfma");
  for (guint i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const char *const *argument = lists[i]; *argument; argument++)
      g_strv_builder_add (builder, *argument);

  /* The application's libraries and sanitizer are not the compiler's. */
  g_auto (GStrv) environment = g_environ_setenv (g_get_environ (), "LC_ALL", "C", TRUE);
  environment = g_environ_unsetenv (environment, "LD_PRELOAD");
  environment = g_environ_unsetenv (environment, "LD_LIBRARY_PATH");

  g_auto (GStrv) arguments = g_strv_builder_end (builder);
  g_autofree char *diagnostics = NULL;
  int status;
  /* Leaving descriptors open lets GLib use posix_spawn, which is much quicker than a fork. Two
   * compilers that inherited each other's pipes would keep both callers waiting for ever. */
  if (!g_spawn_sync (NULL, arguments, environment,
          G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
          output, &diagnostics, &status, error)) {
    g_prefix_error (error, "install g++, or name a C++ compiler in CUDAPIPE_EMULATOR_CXX: ");
    return FALSE;
  }
  append_diagnostics (log, diagnostics);
  return status == 0;
}

static GBytes *
read_file (const char *path, GError **error)
{
  char *data;
  gsize size;

  return g_file_get_contents (path, &data, &size, error) ? g_bytes_new_take (data, size) : NULL;
}

/* An application's own cache cannot be shared between builds, or by tests that need it empty. */
static char *
get_cache_path (const char *program, const char *standard)
{
  const char *cache = g_getenv ("CUDAPIPE_EMULATOR_CACHE");

  if (!cache || !*cache || g_mkdir_with_parents (cache, 0700) != 0)
    return NULL;

  g_autofree char *common = g_strjoinv (" ", (char **) common_flags);
  g_autofree char *code = g_strjoinv (" ", (char **) code_flags);
  g_autoptr (GString) key = g_string_new (NULL);
  g_string_printf (key, "%s %s %s %s %d\n%s", get_compiler (), standard, common, code,
      emu_image_uses_fma (), program);

  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, key->str, key->len);
  return g_build_filename (cache, digest, NULL);
}

static void
write_cache (const char *path, GBytes *code)
{
  if (path && code)
    g_file_set_contents_full (path, g_bytes_get_data (code, NULL), g_bytes_get_size (code),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

static gboolean
includes_from_disk (const char *preprocessed, const char *const *flags)
{
  for (; flags[0] && flags[1]; flags++) {
    if (g_str_equal (flags[0], "-I") && strstr (preprocessed, flags[1]))
      return TRUE;
  }
  return FALSE;
}

static GStrv
list_link_arguments (const char *preprocessed, const char *input, const char *output)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *const files[] = { input, "-o", output, "-lm", "-lc", "-lgcc" };

  if (strstr (preprocessed, GCC_MARK)) {
    for (const char *const *flag = gcc_flags; *flag; flag++)
      g_strv_builder_add (builder, *flag);
  }
  for (guint i = 0; i < G_N_ELEMENTS (files); i++)
    g_strv_builder_add (builder, files[i]);
  return g_strv_builder_end (builder);
}

/* The code also goes to the cache at `shortcut`, unless it depends on more than these files. */
static GBytes *
compile_in (const char *folder, GPtrArray *files, const char *main_name, const char *standard,
    const char *const *flags, const char *shortcut, GString *log, GError **error)
{
  g_autofree char *headers = g_build_filename (folder, SOURCE_FOLDER, NULL);
  g_autofree char *main_file = g_build_filename (headers, main_name, NULL);
  g_autofree char *prelude = g_build_filename (folder, "prelude.cuh", NULL);
  g_autofree char *stand_ins = g_build_filename (folder, INCLUDE_FOLDER, NULL);
  g_autofree char *rewritten_file = g_build_filename (folder, "program.ii", NULL);
  g_autofree char *library = g_build_filename (folder, "program.so", NULL);
  g_autofree char *preprocessed = NULL;

  for (guint i = 0; i < files->len; i += 2)
    if (!write_file (folder, files->pdata[i], files->pdata[i + 1], error))
      return NULL;

  const char *const preprocess[] = { "-E", "-iquote", headers, "-I", headers, "-I", stand_ins,
    "-include", prelude, "-xc++", main_file, NULL };
  if (!run_compiler (standard, preprocess, flags, &preprocessed, log, error))
    return NULL;

  g_autofree char *rewritten = emu_rewrite (preprocessed);
  g_autoptr (GString) placeless = g_string_new (rewritten);
  g_string_replace (placeless, folder, "", 0);
  g_autofree char *cached = get_cache_path (placeless->str, standard);
  GBytes *code = cached ? read_file (cached, NULL) : NULL;

  g_auto (GStrv) link = list_link_arguments (preprocessed, rewritten_file, library);
  if (!code && write_file (folder, "program.ii", rewritten, error) &&
      run_compiler (standard, code_flags, (const char *const *) link, NULL, log, error)) {
    code = read_file (library, error);
    write_cache (cached, code);
  }
  if (!includes_from_disk (preprocessed, flags))
    write_cache (shortcut, code);
  return code;
}

/* Finds code in the cache without the cost of preprocessing. */
static char *
get_shortcut (GPtrArray *files, const char *standard, const char *const *flags)
{
  g_autofree char *all_flags = g_strjoinv ("\n", (char **) flags);
  g_autoptr (GString) everything = g_string_new (all_flags);

  for (guint i = 0; i < files->len; i++)
    g_string_append_printf (
        everything, "\n%zu %s", strlen (files->pdata[i]), (char *) files->pdata[i]);
  return get_cache_path (everything->str, standard);
}

/* The name of a file within a folder that holds the toolkit's headers, or NULL. */
static const char *
name_in_toolkit (const char *path, const char *const *flags)
{
  const char *name = NULL;

  for (; flags[0] && flags[1]; flags++) {
    g_autofree char *landmark = g_build_filename (flags[1], "cuda_fp16.h", NULL);

    if (g_str_equal (flags[0], "-I") && g_str_has_prefix (path, flags[1]) &&
        g_file_test (landmark, G_FILE_TEST_EXISTS))
      name = path + strlen (flags[1]) + 1;
  }
  return name && g_str_has_prefix (name, "cccl/") ? name + strlen ("cccl/") : name;
}

/* Errors within the toolkit's headers are many, and say nothing to the kernel's author. Before the
 * first, the compiler lists the includes that led to it, the outermost last. */
static void
blame_toolkit_header (GString *log, const char *const *flags)
{
  g_autoptr (GRegex) place = g_regex_new (
      "^(?:.*\\bfrom (.+):\\d+[,:]$|(.+)\\(\\d+\\): error)", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *header = NULL;

  for (g_regex_match (place, log->str, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    gboolean is_error = g_match_info_get_match_count (match) == 3;
    g_autofree char *path = g_match_info_fetch (match, 1 + is_error);
    const char *name = name_in_toolkit (path, flags);

    if (name && !(is_error && header)) {
      g_free (header);
      header = g_strdup (name);
    }
    if (is_error && name)
      g_string_printf (log,
          "error: the emulator cannot take <%s>. Run this kernel on a GPU, or give it to "
          "\"cudapipe "
          "check\" without the emulator.\n",
          header);
    if (is_error)
      return;
  }
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *place)
{
  return remove (path);
}

GBytes *
emu_compile (const EmuSource *sources, guint n_sources, const char *standard,
    const char *const *flags, GString *log)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);

  add_prelude (files);
  for (guint i = 0; i < n_sources; i++)
    add_source (files, sources, n_sources, i);
  g_autofree char *shortcut = get_shortcut (files, standard, flags);
  GBytes *code = shortcut ? read_file (shortcut, NULL) : NULL;
  if (code)
    return code;

  g_autofree char *main_name = choose_file_name (sources, 0);
  g_autofree char *folder = g_dir_make_tmp ("cudapipe-nvrtc-XXXXXX", &error);
  if (folder) {
    code = compile_in (folder, files, main_name, standard, flags, shortcut, log, &error);
    nftw (folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  }
  if (!code)
    blame_toolkit_header (log, flags);
  if (error)
    g_string_append_printf (log, "error: the emulator cannot compile: %s\n", error->message);
  return code;
}
