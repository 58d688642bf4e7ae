/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/lone-kernel.h"

#include "cuda/right-of-way.h"
#include "render/prebuilt.h"
#include "render/program.h"

typedef struct {
  const char *folder, *name;
  CudapipeTarget target;
  gboolean was_built;
} Load;

static GBytes *
build_image (gpointer data, GError **error)
{
  Load *load = data;

  load->was_built = TRUE;
  return cudapipe_prebuilt_image_in (load->folder, load->name, &load->target, error);
}

gboolean
cudapipe_lone_kernel_load (CudapipeLoneKernel *kernel, CudapipeContext *context, const char *folder,
    const char *name, guint *n_loaded, GError **error)
{
  if (kernel->function)
    return TRUE;

  Load load = { folder, name, cudapipe_target_of_context (context) };
  g_autofree char *function = g_strconcat ("cudapipe_", name, NULL);

  CUDAPIPE_OUT_OF_TRAFFIC;
  if (!kernel->module)
    kernel->module = cudapipe_module_acquire (context, name, build_image, &load, error);
  if (!kernel->module)
    return FALSE;
  g_set_object (&kernel->context, context);
  *n_loaded += load.was_built;
  return cudapipe_module_get_function (kernel->module, function, &kernel->function, error);
}

static void
release (gpointer data)
{
  g_autofree CudapipeLoneKernel *kernel = data;

  cudapipe_module_release (kernel->module);
  g_object_unref (kernel->context);
}

void
cudapipe_lone_kernel_release (CudapipeLoneKernel *kernel, CudapipeWorkspace *workspace)
{
  if (kernel->module)
    cudapipe_workspace_release_later (workspace, release, g_memdup2 (kernel, sizeof *kernel));
  *kernel = (CudapipeLoneKernel){ 0 };
}
