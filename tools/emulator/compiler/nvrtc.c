/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVRTC's interface, on top of the host's C++ compiler. */
#include "compile.h"
#include "driver/control.h"
#include "image.h"

#include <string.h>

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

struct _nvrtcProgram {
  GArray *sources;
  GString *log;
  /* NULL until compiled. A virtual architecture gives no cubin. */
  char *ptx, *cubin;
};

typedef struct {
  int arch;
  gboolean is_virtual;
  const char *standard;
  GStrvBuilder *flags;
} Options;

static const int archs[] = { 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110,
  120, 121 };

/* With their dashes and values left out. None changes what a correct kernel computes. */
static const char *const ignored_options[] = { "default-device",
  "device-as-default-execution-space", "device-debug", "G", "generate-line-info", "lineinfo",
  "use_fast_math", "ftz", "prec-div", "prec-sqrt", "fmad", "extra-device-vectorization",
  "maxrregcount", "restrict", "dopt", "ptxas-options", "Xptxas", "disable-warnings", "w",
  "diag-suppress", "diag-warn", "diag-error", "display-error-number", "no-display-error-number",
  "err-no", "no-err-no", "brief-diagnostics", "brief-diag", "no-source-include",
  "builtin-move-forward", "builtin-initializer-list", "minimal", "device-int128", "split-compile",
  "Ofast-compile", "Ofc", "pch", "no-cache", "modify-stack-limit", "frandom-seed",
  "warning-as-error", "Werror", "relocatable-device-code", "rdc", NULL };

#define BEGIN(valid) \
  G_STMT_START \
  { \
    nvrtcResult injected = cudapipe_emulator_note_call (__func__); \
    if (injected != NVRTC_SUCCESS) \
      return injected; \
    if (!(valid)) \
      return NVRTC_ERROR_INVALID_INPUT; \
  } \
  G_STMT_END

static gboolean
is_supported (int arch)
{
  int oldest = EMU_SETTING (NVRTC_VERSION) >= 13000 ? 75 : 50;

  for (guint i = 0; i < G_N_ELEMENTS (archs); i++)
    if (archs[i] == arch)
      return arch >= oldest && arch <= EMU_SETTING (NVRTC_MAX_ARCH);
  return FALSE;
}

const char *
nvrtcGetErrorString (nvrtcResult result)
{
#define NAME(result) [result] = #result
  static const char *const names[] = { NAME (NVRTC_SUCCESS), NAME (NVRTC_ERROR_OUT_OF_MEMORY),
    NAME (NVRTC_ERROR_PROGRAM_CREATION_FAILURE), NAME (NVRTC_ERROR_INVALID_INPUT),
    NAME (NVRTC_ERROR_INVALID_PROGRAM), NAME (NVRTC_ERROR_INVALID_OPTION),
    NAME (NVRTC_ERROR_COMPILATION), NAME (NVRTC_ERROR_BUILTIN_OPERATION_FAILURE),
    NAME (NVRTC_ERROR_INTERNAL_ERROR) };

  return result < G_N_ELEMENTS (names) && names[result] ? names[result] : "NVRTC_ERROR unknown";
}

nvrtcResult
nvrtcVersion (int *major, int *minor)
{
  BEGIN (major && minor);
  *major = EMU_SETTING (NVRTC_VERSION) / 1000;
  *minor = EMU_SETTING (NVRTC_VERSION) % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult
nvrtcGetNumSupportedArchs (int *count)
{
  BEGIN (count);
  *count = 0;
  for (guint i = 0; i < G_N_ELEMENTS (archs); i++)
    *count += is_supported (archs[i]);
  return NVRTC_SUCCESS;
}

nvrtcResult
nvrtcGetSupportedArchs (int *supported)
{
  BEGIN (supported);
  for (guint i = 0; i < G_N_ELEMENTS (archs); i++)
    if (is_supported (archs[i]))
      *supported++ = archs[i];
  return NVRTC_SUCCESS;
}

static void
source_clear (gpointer data)
{
  EmuSource *source = data;

  g_free (source->name);
  g_free (source->text);
}

static void
add_source (nvrtcProgram program, const char *name, const char *text)
{
  EmuSource source = { g_strdup (name), g_strdup (text) };

  g_array_append_val (program->sources, source);
}

nvrtcResult
nvrtcCreateProgram (nvrtcProgram *result, const char *text, const char *name, int n_headers,
    const char *const *headers, const char *const *header_names)
{
  BEGIN (result && text && (n_headers == 0 || (n_headers > 0 && headers && header_names)));
  for (int i = 0; i < n_headers; i++)
    if (!headers[i] || !header_names[i])
      return NVRTC_ERROR_INVALID_INPUT;

  nvrtcProgram program = g_new0 (struct _nvrtcProgram, 1);
  program->log = g_string_new (NULL);
  program->sources = g_array_new (FALSE, FALSE, sizeof (EmuSource));
  g_array_set_clear_func (program->sources, source_clear);
  add_source (program, name && *name ? name : "default_program", text);
  for (int i = 0; i < n_headers; i++)
    add_source (program, header_names[i], headers[i]);
  *result = program;
  return NVRTC_SUCCESS;
}

nvrtcResult
nvrtcDestroyProgram (nvrtcProgram *program)
{
  nvrtcResult injected = cudapipe_emulator_note_call (__func__);

  if (!program || !*program)
    return NVRTC_ERROR_INVALID_PROGRAM;
  g_array_unref ((*program)->sources);
  g_string_free ((*program)->log, TRUE);
  g_free ((*program)->ptx);
  g_free ((*program)->cubin);
  g_clear_pointer (program, g_free);
  return injected;
}

/* The option's value if it has either name, or else NULL. */
static const char *
match (const char *option, const char *long_name, const char *short_name)
{
  const char *name = g_str_has_prefix (option, long_name) ? long_name : short_name;

  if (!g_str_has_prefix (option, name))
    return NULL;
  return option + strlen (name) + strspn (option + strlen (name), "= ");
}

static void
add_flag (Options *options, const char *flag, const char *value)
{
  g_strv_builder_add (options->flags, flag);
  g_strv_builder_add (options->flags, value);
}

static gboolean
parse_option (const char *option, Options *options)
{
  const char *value;

  if ((value = match (option, "--gpu-architecture", "-arch"))) {
    const char *number = match (value, "compute_", "sm_");
    options->is_virtual = g_str_has_prefix (value, "compute_");
    options->arch = number ? g_ascii_strtoll (number, NULL, 10) : 0;
    return is_supported (options->arch);
  }
  if ((value = match (option, "--std", "-std"))) {
    /* The prelude itself needs C++17. */
    options->standard = g_str_equal (value, "c++20") ? "-std=c++20" : "-std=c++17";
    return g_str_has_prefix (value, "c++");
  }

  if ((value = match (option, "--define-macro", "-D")))
    add_flag (options, "-D", value);
  else if ((value = match (option, "--undefine-macro", "-U")))
    add_flag (options, "-U", value);
  else if ((value = match (option, "--include-path", "-I")))
    add_flag (options, "-I", value);
  else if ((value = match (option, "--pre-include", "-include")))
    add_flag (options, "-include", value);
  if (value)
    return TRUE;

  const char *bare = option + strspn (option, "-");
  g_autofree char *name = g_strndup (bare, strcspn (bare, "= "));
  return bare != option && g_strv_contains (ignored_options, name);
}

nvrtcResult
nvrtcCompileProgram (nvrtcProgram program, int n_options, const char *const *option_texts)
{
  BEGIN (program && (n_options == 0 || (n_options > 0 && option_texts)));

  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  Options options = { 75, TRUE, "-std=c++17", builder };
  const EmuSource *sources = &g_array_index (program->sources, EmuSource, 0);

  g_string_truncate (program->log, 0);
  g_clear_pointer (&program->ptx, g_free);
  g_clear_pointer (&program->cubin, g_free);
  for (int i = 0; i < n_options; i++) {
    if (!parse_option (option_texts[i], &options)) {
      g_string_printf (program->log, "nvrtc: error: invalid option %s\n", option_texts[i]);
      return NVRTC_ERROR_INVALID_OPTION;
    }
  }
  g_autofree char *folder = g_path_get_dirname (sources[0].name);
  add_flag (&options, "-iquote", folder);

  g_auto (GStrv) flags = g_strv_builder_end (builder);
  g_autoptr (GBytes) code = emu_compile (
      sources, program->sources->len, options.standard, (const char *const *) flags, program->log);
  if (!code)
    return NVRTC_ERROR_COMPILATION;

  int version = EMU_SETTING (NVRTC_VERSION);
  program->ptx = emu_image_pack (&(EmuImageInfo){ TRUE, options.arch, version }, code);
  if (!options.is_virtual)
    program->cubin = emu_image_pack (&(EmuImageInfo){ FALSE, options.arch, version }, code);
  return NVRTC_SUCCESS;
}

/* Each output has a function for its size, which counts the final NUL, and one for its bytes. */
#define OUTPUT(name, text) \
  nvrtcResult nvrtcGet##name##Size (nvrtcProgram program, size_t *size) \
  { \
    BEGIN (program &&size); \
    *size = (text) ? strlen (text) + 1 : 0; \
    return NVRTC_SUCCESS; \
  } \
  nvrtcResult nvrtcGet##name (nvrtcProgram program, char *bytes) \
  { \
    BEGIN (program &&bytes); \
    if (text) \
      memcpy (bytes, text, strlen (text) + 1); \
    return NVRTC_SUCCESS; \
  }

OUTPUT (ProgramLog, program->log->str)
OUTPUT (PTX, program->ptx)
OUTPUT (CUBIN, program->cubin)
