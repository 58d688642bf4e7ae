/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a kernel from a file, a text or a built-in effect's name, and writes the translation units
 * that hold one. */
#include "effects/kernel.h"

#include "built-in-effects.h"
#include "effects/kernel-binary.h"
#include "effects/kernel-source.h"
#include "compiler/resource.h"
#include "cuda/fail.h"

#define EFFECTS_PATH "/cudapipe/effects/"
#define EFFECT_SUFFIX ".cu"

static CudapipeKernel *
new_kernel (const char *origin)
{
  CudapipeKernel *kernel = g_atomic_rc_box_new0 (CudapipeKernel);

  kernel->origin = g_utf8_make_valid (origin, -1);
  return kernel;
}

static void
clear_kernel (gpointer data)
{
  CudapipeKernel *kernel = data;

  for (guint i = 0; i < kernel->n_fields; i++) {
    g_free (kernel->fields[i].name);
    g_free (kernel->fields[i].buffer.place);
    cudapipe_param_unref (kernel->fields[i].param);
  }
  g_free (kernel->fields);
  g_free (kernel->origin);
  g_free (kernel->includes);
  g_free (kernel->code);
  g_free (kernel->about);
  g_free (kernel->declarations);
  g_strfreev (kernel->classes);
  g_strfreev (kernel->formats);
  g_clear_pointer (&kernel->binary, g_bytes_unref);
}

CudapipeKernel *
cudapipe_kernel_ref (CudapipeKernel *kernel)
{
  return g_atomic_rc_box_acquire (kernel);
}

void
cudapipe_kernel_unref (CudapipeKernel *kernel)
{
  if (kernel)
    g_atomic_rc_box_release_full (kernel, clear_kernel);
}

gboolean
cudapipe_kernel_has_field (const CudapipeKernel *kernel, CudapipeFieldKind kind)
{
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].kind == kind)
      return TRUE;
  }
  return FALSE;
}

static gboolean
parse_text (CudapipeKernel *kernel, const char *data, gsize size, const char *folder,
    CudapipeStamps *stamps, GError **error)
{
  g_autofree char *text = cudapipe_text_decode (kernel->origin, size ? data : "", size, error);
  return text && cudapipe_kernel_parse_source (kernel, text, folder, stamps, error);
}

static gboolean
is_precompiled (const char *path)
{
  g_autofree char *lower = g_ascii_strdown (path, -1);

  return g_str_has_suffix (lower, ".ptx") || g_str_has_suffix (lower, ".cubin") ||
      g_str_has_suffix (lower, ".fatbin");
}

CudapipeKernel *
cudapipe_kernel_from_file (const char *path, CudapipeStamps *stamps, GError **error)
{
  g_autoptr (CudapipeKernel) kernel = new_kernel (path);
  g_autofree char *folder = g_path_get_dirname (path);
  gboolean precompiled = is_precompiled (path);

  cudapipe_stamps_add (stamps, path);
  g_autoptr (GBytes) file = cudapipe_file_read (
      path, precompiled ? CUDAPIPE_MAX_BINARY_SIZE : CUDAPIPE_MAX_SOURCE_SIZE, error);
  if (!file)
    return NULL;

  gboolean parsed = precompiled ? cudapipe_kernel_parse_binary (kernel, file, folder, error)
                                : parse_text (kernel, g_bytes_get_data (file, NULL),
                                      g_bytes_get_size (file), folder, stamps, error);
  return parsed ? g_steal_pointer (&kernel) : NULL;
}

CudapipeKernel *
cudapipe_kernel_from_text (
    const char *origin, const char *text, CudapipeStamps *stamps, GError **error)
{
  g_autoptr (CudapipeKernel) kernel = new_kernel (origin);

  if (!parse_text (kernel, text, strlen (text), ".", stamps, error))
    return NULL;
  return g_steal_pointer (&kernel);
}

GStrv
cudapipe_built_in_names (void)
{
  GStrv names =
      cudapipe_resource_list (cudapipe_resource (cudapipe_effects_get_resource), EFFECTS_PATH);

  for (guint i = 0; names[i]; i++)
    names[i][strlen (names[i]) - strlen (EFFECT_SUFFIX)] = '\0';
  return names;
}

CudapipeKernel *
cudapipe_kernel_built_in (const char *name, GError **error)
{
  g_auto (GStrv) names = cudapipe_built_in_names ();

  if (!g_strv_contains ((const char *const *) names, name)) {
    g_autofree char *known = g_strjoinv (", ", names);
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT,
        "unknown effect \"%s\"; the effects are %s, and \"kernel, file=FILE\" for your own", name,
        known);
    return NULL;
  }

  g_autofree char *path = g_strconcat (EFFECTS_PATH, name, EFFECT_SUFFIX, NULL);
  g_autoptr (GBytes) text =
      g_resource_lookup_data (cudapipe_resource (cudapipe_effects_get_resource), path, 0, NULL);
  CudapipeKernel *kernel = cudapipe_kernel_from_text (
      path + strlen (EFFECTS_PATH), g_bytes_get_data (text, NULL), NULL, error);
  if (!kernel)
    return NULL;
  kernel->built_in = TRUE;
  kernel->takes_any_format = strstr (kernel->includes, "<cudapipe/effects/samples.cuh>") != NULL;
  kernel->is_told_format =
      kernel->takes_any_format || strstr (kernel->code, "CUDAPIPE_BUILT_IN_FORMAT");
  return kernel;
}

void
cudapipe_kernel_append_source (const CudapipeKernel *kernel, const char *scope, GString *text)
{
  g_string_append_printf (
      text, "%s#line 1 \"cudapipe\"\nnamespace %s {\n%s}\n", kernel->includes, scope, kernel->code);
}

static void
append_buffer_checks (const CudapipeKernel *kernel, const char *check, GString *text)
{
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].buffer.has_function)
      g_string_append_printf (text, " %s_BUFFER (%s)", check, kernel->fields[i].name);
  }
}

/* `check` is a macro of kernels/entry-check.cuh, less the entry point's name. */
static char *
write_checked_source (const CudapipeKernel *kernel, const char *check, gboolean in_namespace)
{
  GString *text = g_string_new ("#include <cudapipe/entry-check.cuh>\n");

  if (in_namespace) {
    cudapipe_kernel_append_source (kernel, "effect0", text);
    g_string_append (text, "namespace effect0 { ");
  } else {
    g_string_append_printf (text, "%s%s", kernel->includes, kernel->code);
  }
  if (kernel->entry == CUDAPIPE_ENTRY_FRAME)
    g_string_append (text, "CUDAPIPE_CHECK_FRAME");
  else
    g_string_append_printf (
        text, "%s_%s", check, kernel->entry == CUDAPIPE_ENTRY_PIXEL ? "PIXEL" : "FILTER");
  append_buffer_checks (kernel, check, text);
  g_string_append (text, in_namespace ? " }\n" : "\n");
  return g_string_free (text, FALSE);
}

char *
cudapipe_kernel_standalone_source (const CudapipeKernel *kernel)
{
  return write_checked_source (kernel, "CUDAPIPE_CHECK", kernel->entry != CUDAPIPE_ENTRY_FRAME);
}

char *
cudapipe_kernel_launched_source (const CudapipeKernel *kernel)
{
  return write_checked_source (kernel, "CUDAPIPE_LAUNCH", kernel->entry != CUDAPIPE_ENTRY_FRAME);
}

char *
cudapipe_kernel_buffers_source (const CudapipeKernel *kernel)
{
  return write_checked_source (kernel, "CUDAPIPE_LAUNCH", TRUE);
}

char *
cudapipe_kernel_exported_source (const CudapipeKernel *kernel)
{
  g_autofree char *source = cudapipe_kernel_standalone_source (kernel);
  g_autofree char *declarations = g_strescape (kernel->declarations, NULL);

  return g_strdup_printf ("%sCUDAPIPE_EXPORT_KERNEL (\"%s\")\n", source, declarations);
}
