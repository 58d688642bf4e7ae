/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/batch.h"

#include "render/axis.h"
#include "render/launch.h"
#include "render/pass.h"
#include "render/prebuilt.h"
#include "render/program.h"
#include "render/rows/kernels.h"
#include "render/workspace.h"

/* Past this many geometries, all are worked out anew, so that those of sources that have gone do
 * not pile up. */
#define MAX_GEOMETRIES 256

/* What all the frames of one request share. */
typedef struct {
  CudapipeRequest request;
  CudapipePlanFlags flags;
  CudapipePass pass;
  CUfunction function; /* NULL for a specialised kernel that was never loaded */
  CudapipeArea tables;
} Geometry;

struct CudapipeBatcher {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeRowKernels *kernels;
  GPtrArray *geometries;
  CudapipeArea arguments;
};

/* Some of the batch's arguments, which lie one after another and share a kernel. */
typedef struct {
  const Geometry *geometry; /* of the first */
  guint first, count;
  guint grid[2], shared_bytes;
} Launch;

CudapipeBatcher *
cudapipe_batcher_new (const CudapipeStream *stream)
{
  CudapipeBatcher *batcher = g_new0 (CudapipeBatcher, 1);

  batcher->stream = *stream;
  cudapipe_workspace_init (&batcher->workspace, &batcher->stream);
  batcher->kernels = cudapipe_row_kernels_new (stream->context);
  batcher->geometries = g_ptr_array_new_with_free_func (g_free);
  return batcher;
}

static void
forget_geometries (CudapipeBatcher *batcher)
{
  for (guint i = 0; i < batcher->geometries->len; i++)
    cudapipe_workspace_release (
        &batcher->workspace, &((Geometry *) batcher->geometries->pdata[i])->tables);
  g_ptr_array_set_size (batcher->geometries, 0);
}

void
cudapipe_batcher_free (CudapipeBatcher *batcher)
{
  g_autoptr (CudapipeContext) context = g_object_ref (batcher->stream.context);

  forget_geometries (batcher);
  g_ptr_array_unref (batcher->geometries);
  cudapipe_workspace_release (&batcher->workspace, &batcher->arguments);
  cudapipe_workspace_release_later (
      &batcher->workspace, (GDestroyNotify) cudapipe_row_kernels_free, batcher->kernels);
  cudapipe_workspace_clear (&batcher->workspace);
  g_free (batcher);
}

static char *
make_source (const CudapipePass *pass)
{
  CudapipeRecipe recipe = cudapipe_pass_compiled_recipe (pass);

  return cudapipe_row_source ("batch", &recipe, pass->sampler);
}

static CUfunction
load_own (CudapipeRowKernels *kernels, const CudapipePass *pass, GError **error)
{
  g_autofree char *source = make_source (pass);

  return cudapipe_row_kernels_load (kernels, source, error);
}

static gboolean
has_compiler (const CudapipeContext *context)
{
  CudapipeTarget target = cudapipe_target_of_context (context);

  return cudapipe_compiler_is_available (&target, NULL);
}

/* The common kernel serves all the common formats, and is told here which these are. */
static CUfunction
load_general (CudapipeRowKernels *kernels, CudapipePass *pass, GError **error)
{
  CudapipeTarget target = cudapipe_target_of_context (kernels->context);

  if (cudapipe_common_kernel_serves (&pass->argument) &&
      (!has_compiler (kernels->context) || cudapipe_common_kernel_is_at_hand (&target)))
    return cudapipe_row_kernels_load_common (kernels, error);
  return load_own (kernels, pass, error);
}

gboolean
cudapipe_batcher_preload (CudapipeContext *context, const CudapipeRequest *request,
    gboolean specialise, guint *n_compiles, GError **error)
{
  /* The modules stay loaded in the context after `kernels` is freed. */
  g_autoptr (CudapipeRowKernels) kernels = cudapipe_row_kernels_new (context);
  CudapipePass general, exact;

  cudapipe_row_work_out (&general, request, CUDAPIPE_PLAN_GENERAL);
  cudapipe_row_work_out (&exact, request, 0);
  /* With transfer curves, a specialised and a general kernel may round differently, and a row's
   * bytes must not depend on the other rows of its batch. */
  specialise = specialise && exact.argument.recipe.light == CUDAPIPE_LIGHT_UNCHANGED &&
      g_strcmp0 (g_getenv ("CUDAPIPE_KERNELS"), "general") != 0 && has_compiler (context);

  gboolean ok = load_general (kernels, &general, error) &&
      cudapipe_row_kernels_load_weights (kernels, error) &&
      (!specialise || load_own (kernels, &exact, error));
  *n_compiles += kernels->n_compiles;
  return ok;
}

static gboolean
fill_tables (CudapipeBatcher *batcher, Geometry *geometry, gsize size, GError **error)
{
  CudapipePass *pass = &geometry->pass;

  if (pass->n_entries == 0)
    return TRUE;
  CUfunction function = cudapipe_row_kernels_load_weights (batcher->kernels, error);
  if (!function ||
      !cudapipe_workspace_reserve (&batcher->workspace, &geometry->tables, size, error))
    return FALSE;

  for (int kind = 0; kind < 2; kind++) {
    CudapipeAxis *x = &pass->weights.axes[0][kind], *y = &pass->weights.axes[1][kind];

    pass->argument.x[kind] = x->taps = cudapipe_axis_find_taps (x, geometry->tables.pointer);
    pass->argument.y[kind] = y->taps = cudapipe_axis_find_taps (y, geometry->tables.pointer);
  }
  return cudapipe_launch_weights_kernel (
      function, &pass->weights, pass->n_entries, batcher->stream.handle, error);
}

static gboolean
is_same_request (const CudapipeRequest *one, const CudapipeRequest *other)
{
  return memcmp ((const char *) one, (const char *) other, sizeof *one) == 0;
}

static const Geometry *
find_geometry (CudapipeBatcher *batcher, const CudapipeRequest *request, CudapipePlanFlags flags,
    GError **error)
{
  for (guint i = 0; i < batcher->geometries->len; i++) {
    const Geometry *known = batcher->geometries->pdata[i];

    if (known->flags == flags && is_same_request (&known->request, request))
      return known;
  }

  g_autofree Geometry *geometry = g_memdup2 (&(Geometry){ *request, flags }, sizeof (Geometry));
  gsize tables_size = cudapipe_row_work_out (&geometry->pass, request, flags);
  g_autofree char *source = make_source (&geometry->pass);

  if (!(flags & CUDAPIPE_PLAN_GENERAL))
    geometry->function = cudapipe_row_kernels_adopt (batcher->kernels, source);
  else if (!(geometry->function = load_general (batcher->kernels, &geometry->pass, error)))
    return NULL;
  if (geometry->function && !fill_tables (batcher, geometry, tables_size, error)) {
    cudapipe_workspace_release (&batcher->workspace, &geometry->tables);
    return NULL;
  }
  g_ptr_array_add (batcher->geometries, geometry);
  return g_steal_pointer (&geometry);
}

static gboolean
choose_geometries (CudapipeBatcher *batcher, const CudapipeRow *rows, guint n_rows,
    const Geometry **chosen, GError **error)
{
  const Geometry *exact = NULL;
  guint n_alike = 1;

  if (batcher->geometries->len > MAX_GEOMETRIES)
    forget_geometries (batcher);
  while (n_alike < n_rows && is_same_request (&rows[0].request, &rows[n_alike].request))
    n_alike++;
  if (n_alike == n_rows && !(exact = find_geometry (batcher, &rows[0].request, 0, error)))
    return FALSE;

  for (guint i = 0; i < n_rows; i++) {
    chosen[i] = exact && exact->function
        ? exact
        : find_geometry (batcher, &rows[i].request, CUDAPIPE_PLAN_GENERAL, error);
    if (!chosen[i])
      return FALSE;
  }
  return TRUE;
}

static void
add_row (Launch *launch, const CudapipePass *pass, CudapipeRowArg *arguments)
{
  arguments[launch->first + launch->count++] =
      (CudapipeRowArg){ pass->argument, { pass->grid[0], pass->grid[1] } };
  launch->grid[0] = MAX (launch->grid[0], pass->grid[0]);
  launch->grid[1] = MAX (launch->grid[1], pass->grid[1]);
  launch->shared_bytes = MAX (launch->shared_bytes, pass->shared_bytes);
}

/* Sorts the rows' arguments by kernel, and empties `geometries`. */
static GArray *
plan_launches (const CudapipeRow *rows, const Geometry **geometries, guint n_rows, CUdeviceptr out,
    gsize row_size, CudapipeRowArg *arguments)
{
  GArray *launches = g_array_new (FALSE, FALSE, sizeof (Launch));
  guint n_sorted = 0;

  for (guint first = 0; first < n_rows; first++) {
    Launch launch = { geometries[first], n_sorted };

    for (guint i = first; launch.geometry && i < n_rows; i++) {
      if (!geometries[i] || geometries[i]->function != launch.geometry->function)
        continue;
      add_row (&launch, &geometries[i]->pass, arguments);
      cudapipe_row_set_planes (&arguments[n_sorted++].pass, &rows[i], out + i * row_size);
      geometries[i] = NULL;
    }
    if (launch.count)
      g_array_append_val (launches, launch);
  }
  return launches;
}

static gboolean
launch_rows (CudapipeBatcher *batcher, const Launch *launch, GError **error)
{
  CUdeviceptr rows = batcher->arguments.pointer + launch->first * sizeof (CudapipeRowArg);
  const guint *block = launch->geometry->pass.block;

  return CUDAPIPE_CALL (error, cuLaunchKernel, launch->geometry->function, launch->grid[0],
      launch->grid[1], launch->count, block[0], block[1], 1, launch->shared_bytes,
      batcher->stream.handle, (gpointer[]){ &rows }, NULL);
}

gboolean
cudapipe_batcher_queue (CudapipeBatcher *batcher, const CudapipeRow *rows, guint n_rows,
    const CudapipeRowTensor *tensor, CUdeviceptr out, guint *n_launches, GError **error)
{
  g_autofree const Geometry **geometries = g_new (const Geometry *, n_rows);
  g_autofree CudapipeRowArg *arguments = g_new (CudapipeRowArg, n_rows);
  gsize row_size = tensor->row.info.size;

  if (!choose_geometries (batcher, rows, n_rows, geometries, error))
    return FALSE;
  g_autoptr (GArray) launches = plan_launches (rows, geometries, n_rows, out, row_size, arguments);
  if (!cudapipe_workspace_upload (
          &batcher->workspace, &batcher->arguments, arguments, n_rows * sizeof *arguments, error))
    return FALSE;
  for (guint i = 0; i < launches->len; i++) {
    if (!launch_rows (batcher, &g_array_index (launches, Launch, i), error))
      return FALSE;
  }
  *n_launches = launches->len;
  return n_rows == tensor->n_rows ||
      CUDAPIPE_CALL (error, cuMemsetD8Async, out + n_rows * row_size, 0,
          (tensor->n_rows - n_rows) * row_size, batcher->stream.handle);
}

void
cudapipe_batcher_end (CudapipeBatcher *batcher, CudapipeMark *end)
{
  cudapipe_workspace_end_frame (&batcher->workspace, end);
}
