/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/prebuilt.h"

#include "compiler/resource.h"
#include "pass/common-formats.h"

#include <gio/gio.h>

#ifdef CUDAPIPE_HAVE_PREBUILT_KERNELS
#include "render/prebuilt-kernels.h"
#endif

static const CudapipeFormat common_formats[CUDAPIPE_N_COMMON_FORMATS] = CUDAPIPE_COMMON_FORMATS;

const char *
cudapipe_prebuilt_name (CudapipeCode code)
{
  if (code == CUDAPIPE_CODE_COMMON)
    return "common";
  return code == CUDAPIPE_CODE_GENERIC ? "generic" : "weights";
}

static gboolean
must_compile_from_source (void)
{
  return g_strcmp0 (g_getenv ("CUDAPIPE_PREBUILT_KERNELS"), "0") == 0;
}

/* `form` is an architecture, or "ptx". */
static GBytes *
find_file (const char *name, const char *form, CudapipePrebuiltHeader *header)
{
#ifdef CUDAPIPE_HAVE_PREBUILT_KERNELS
  g_autofree char *path = g_strdup_printf ("/cudapipe/prebuilt/%s-%s", name, form);
  g_autoptr (GBytes) file =
      g_resource_lookup_data (cudapipe_resource (cudapipe_prebuilt_get_resource), path, 0, NULL);

  if (file) {
    memcpy (header, g_bytes_get_data (file, NULL), sizeof *header);
    if (header->architecture)
      return g_bytes_new_from_bytes (
          file, sizeof *header, g_bytes_get_size (file) - sizeof *header);
  }
#endif
  return NULL;
}

/* Machine code runs on the later GPUs of its own major version, under a driver that is no older
 * than the major version of its compiler. */
static GBytes *
find_machine_code (const char *name, const CudapipeTarget *target)
{
  for (int minor = target->architecture % 10; minor >= 0 && !must_compile_from_source (); minor--) {
    g_autofree char *form = g_strdup_printf ("%d", target->architecture / 10 * 10 + minor);
    CudapipePrebuiltHeader header;
    g_autoptr (GBytes) image = find_file (name, form, &header);

    if (image && header.nvrtc_version / 1000 <= target->driver_version / 1000)
      return g_steal_pointer (&image);
  }
  return NULL;
}

GBytes *
cudapipe_prebuilt_image_in (
    const char *folder, const char *name, const CudapipeTarget *target, GError **error)
{
  GBytes *machine_code = find_machine_code (name, target);
  CudapipePrebuiltHeader header;

  if (machine_code)
    return machine_code;
  if (!cudapipe_compiler_is_available (target, NULL)) {
    g_autoptr (GBytes) ptx = find_file (name, "ptx", &header);

    if (ptx && header.architecture <= target->architecture)
      return g_steal_pointer (&ptx);
  }
  g_autofree char *source = g_strdup_printf ("#include <cudapipe/%s/%s.cu>\n", folder, name);
  return cudapipe_compile (source, target, error);
}

GBytes *
cudapipe_prebuilt_image (CudapipeCode code, const CudapipeTarget *target, GError **error)
{
  return cudapipe_prebuilt_image_in ("pass", cudapipe_prebuilt_name (code), target, error);
}

gboolean
cudapipe_common_kernel_is_at_hand (const CudapipeTarget *target)
{
  g_autoptr (GBytes) machine_code =
      find_machine_code (cudapipe_prebuilt_name (CUDAPIPE_CODE_COMMON), target);

  return machine_code || must_compile_from_source ();
}

static int
find_common_format (const CudapipeFormat *format, int begin, int end)
{
  for (int i = begin; i < end; i++) {
    if (memcmp (format, &common_formats[i], sizeof *format) == 0)
      return i;
  }
  return -1;
}

gboolean
cudapipe_common_kernel_reads (const CudapipeFormat *format)
{
  return find_common_format (format, 0, CUDAPIPE_N_COMMON_INPUTS) >= 0;
}

gboolean
cudapipe_common_kernel_serves (CudapipePassArg *argument)
{
  const CudapipeRecipe *recipe = &argument->recipe;
  CudapipeFormat out = recipe->out;

  if (out.components[0].step == 4 && out.word_size == 1 && !out.components[3].depth)
    out.components[3] = (CudapipeComponent){ 0, out.components[0].offset ? 0 : 3, 4, 0, 8 };
  argument->common_in = find_common_format (&recipe->in, 0, CUDAPIPE_N_COMMON_INPUTS);
  argument->common_out =
      find_common_format (&out, CUDAPIPE_FIRST_COMMON_OUTPUT, CUDAPIPE_N_COMMON_FORMATS);
  return argument->common_in >= 0 && argument->common_out >= 0 && !recipe->light &&
      !recipe->dither && !recipe->legalize && !recipe->may_weight && !recipe->margin_y;
}
