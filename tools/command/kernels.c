/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subcommands that work on kernels: effects, check and compile. */
#include "commands.h"

#include "compiler/compiler.h"
#include "launch-check.h"

#include <stdio.h>

/* Recent enough for most intrinsics, and known to every supported NVRTC. */
#define ARCHITECTURE_TO_CHECK 90

static void
print_param (const CudapipeParam *param)
{
  g_autofree char *fallback = cudapipe_value_format (param, &param->fallback);
  g_autofree char *valid = cudapipe_param_describe (param);

  printf ("  %s%s%s (%s)\n", param->name, *fallback ? " = " : "", fallback, valid);
  if (*param->doc)
    printf ("      %s\n", param->doc);
}

static void
print_fields (const CudapipeKernel *kernel)
{
  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeField *field = &kernel->fields[i];

    if (field->param)
      print_param (field->param);
    else if (field->kind == CUDAPIPE_FIELD_RESULT && field->result_count)
      printf ("  result %s[%u]\n", field->name, field->result_count);
    else if (field->kind == CUDAPIPE_FIELD_RESULT)
      printf ("  result %s\n", field->name);
    else if (field->kind == CUDAPIPE_FIELD_INPUT)
      printf ("  input %s\n", field->name);
    else if (field->kind == CUDAPIPE_FIELD_BUFFER && !kernel->built_in)
      printf ("  buffer %s%s\n", field->name, field->buffer.keep ? ", kept" : "");
  }
}

gboolean
command_effects (const Arguments *arguments, GError **error)
{
  g_auto (GStrv) all = cudapipe_built_in_names ();
  char **names = arguments->operands[0] ? arguments->operands : all;

  for (guint i = 0; names[i]; i++) {
    g_autoptr (CudapipeKernel) kernel = cudapipe_kernel_built_in (names[i], error);
    if (!kernel)
      return FALSE;
    printf ("%s%s: %s\n", i ? "\n" : "", names[i], kernel->about);
    print_fields (kernel);
  }
  return TRUE;
}

static gboolean
has_suffix (const char *path, const char *suffix)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);
  return g_str_has_suffix (lower, suffix);
}

static gboolean
knows_architecture (const CudapipeNvrtc *nvrtc, gconstpointer architecture)
{
  for (int i = 0; i < nvrtc->abilities.n_architectures; i++) {
    if (nvrtc->abilities.architectures[i] == GPOINTER_TO_INT (architecture))
      return TRUE;
  }
  return FALSE;
}

static GBytes *
compile_and_warn (
    const CudapipeNvrtc *nvrtc, CudapipeCodeForm form, const char *source, GError **error)
{
  g_autoptr (GString) warnings = g_string_new (NULL);
  GBytes *code = cudapipe_compile_afresh (nvrtc, form, source, warnings, error);

  fputs (warnings->str, stderr);
  return code;
}

/* With no architecture, PTX is for any GPU. */
static GBytes *
compile (const char *source, int architecture, gboolean ptx, GError **error)
{
  const CudapipeNvrtc *first = cudapipe_nvrtc_find (NULL, NULL, error);

  if (!first)
    return NULL;
  if (!architecture)
    return compile_and_warn (first, cudapipe_code_form_portable (&first->abilities), source, error);

  const CudapipeNvrtc *nvrtc =
      cudapipe_nvrtc_find (knows_architecture, GINT_TO_POINTER (architecture), NULL);
  if (nvrtc)
    return compile_and_warn (nvrtc, (CudapipeCodeForm){ architecture, ptx }, source, error);

  g_autoptr (GString) known = g_string_new (NULL);
  for (int i = 0; i < first->abilities.n_architectures; i++)
    g_string_append_printf (known, " %d", first->abilities.architectures[i]);
  g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_UNAVAILABLE,
      "NVRTC does not know the architecture %d. It knows%s.", architecture, known->str);
  return NULL;
}

static gboolean
check_default_files (const CudapipeKernel *kernel, GError **error)
{
  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeParam *param = kernel->fields[i].param;
    g_auto (CudapipeValue) value = { 0 };

    if (!param)
      continue;
    cudapipe_value_copy (&value, &param->fallback);
    if (!cudapipe_value_load (param, &value, error))
      return FALSE;
  }
  return TRUE;
}

static const CudapipeField *
find_buffer_with_function (const CudapipeKernel *kernel)
{
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].buffer.has_function)
      return &kernel->fields[i];
  }
  return NULL;
}

/* A frame kernel is compiled a second time for the functions of its buffers. */
static gboolean
check_frame_kernel (const CudapipeKernel *kernel, GBytes *code, int architecture, GError **error)
{
  if (!check_launch (kernel, code, architecture, error))
    return FALSE;
  if (!find_buffer_with_function (kernel))
    return TRUE;

  g_autofree char *source = cudapipe_kernel_buffers_source (kernel);
  g_autoptr (GBytes) for_buffers = compile (source, architecture, FALSE, error);
  return for_buffers != NULL;
}

static gboolean
check_kernel (const char *path, int architecture, GError **error)
{
  g_autoptr (CudapipeKernel) kernel = cudapipe_kernel_from_file (path, NULL, error);

  if (!kernel || !check_default_files (kernel, error))
    return FALSE;

  g_autofree char *source = kernel->binary ? NULL : cudapipe_kernel_launched_source (kernel);
  g_autoptr (GBytes) code =
      source ? compile (source, architecture, FALSE, error) : g_bytes_ref (kernel->binary);
  if (!code ||
      (kernel->entry == CUDAPIPE_ENTRY_FRAME &&
          !check_frame_kernel (kernel, code, architecture, error)))
    return FALSE;
  printf ("%s: a %s%s kernel%s%s\n", path, kernel->binary ? "precompiled " : "",
      cudapipe_entry_name (kernel->entry), kernel->about ? ". " : "",
      kernel->about ? kernel->about : "");
  print_fields (kernel);
  return TRUE;
}

static void
print_table (const char *kind, int size, const float *min, const float *max)
{
  if (size)
    printf ("  a %s table of size %d, for input from %g %g %g to %g %g %g\n", kind, size, min[0],
        min[1], min[2], max[0], max[1], max[2]);
}

static gboolean
check_table (const char *path, gboolean is_cube, GError **error)
{
  g_autoptr (CudapipeTable) table =
      is_cube ? cudapipe_table_load_cube (path, error) : cudapipe_table_load_image (path, error);

  if (!table)
    return FALSE;
  printf ("%s:\n", path);
  if (!is_cube)
    printf ("  an image of %dx%d\n", table->width, table->height);
  print_table ("1D", table->lut.size_1d, table->lut.min_1d, table->lut.max_1d);
  print_table ("3D", table->lut.size_3d, table->lut.min_3d, table->lut.max_3d);
  return TRUE;
}

gboolean
command_check (const Arguments *arguments, GError **error)
{
  int architecture = arguments->architecture ? arguments->architecture : ARCHITECTURE_TO_CHECK;

  for (char **path = arguments->operands; *path; path++) {
    gboolean is_cube = has_suffix (*path, ".cube");
    gboolean is_table = is_cube || has_suffix (*path, ".png") || has_suffix (*path, ".pfm");

    if (!(is_table ? check_table (*path, is_cube, error)
                   : check_kernel (*path, architecture, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean
command_compile (const Arguments *arguments, GError **error)
{
  const char *path = arguments->operands[0];
  gboolean ptx = has_suffix (arguments->output, ".ptx");

  if (!ptx && !has_suffix (arguments->output, ".cubin"))
    return CUDAPIPE_FAIL (error, MISUSE, "The output's name must end in .ptx or .cubin.");
  if (!ptx && !arguments->architecture)
    return CUDAPIPE_FAIL (error, MISUSE, "A cubin is for one kind of GPU: name it with --arch.");

  g_autoptr (CudapipeKernel) kernel = cudapipe_kernel_from_file (path, NULL, error);
  if (!kernel)
    return FALSE;
  if (kernel->binary)
    return CUDAPIPE_FAIL (error, MISUSE, "%s is compiled already.", kernel->origin);
  if (kernel->entry != CUDAPIPE_ENTRY_FRAME)
    return CUDAPIPE_FAIL (error, MISUSE,
        "%s is not a frame kernel. The other kinds are fused with the conversion, so they are "
        "compiled only once the caps are known.",
        kernel->origin);

  const CudapipeField *filled = find_buffer_with_function (kernel);
  if (filled)
    return CUDAPIPE_FAIL (error, MISUSE,
        "%s cannot be precompiled: the function of its buffer %s is compiled only once the caps "
        "are known.",
        kernel->origin, filled->name);

  g_autofree char *source = cudapipe_kernel_exported_source (kernel);
  g_autoptr (GBytes) code = compile (source, arguments->architecture, ptx, error);
  if (!code ||
      !check_launch (kernel, code,
          arguments->architecture ? arguments->architecture : ARCHITECTURE_TO_CHECK, error))
    return FALSE;

  gsize size;
  const char *data = g_bytes_get_data (code, &size);
  if (!(ptx ? g_strstr_len (data, size, ".version") != NULL : g_str_has_prefix (data, "\177ELF")))
    return CUDAPIPE_FAIL (error, UNAVAILABLE,
        "The compiler in use makes no code for GPUs. This needs the real NVRTC.");
  /* PTX is text, and is saved without its NUL. */
  return g_file_set_contents (arguments->output, data, size - (ptx && !data[size - 1]), error);
}
