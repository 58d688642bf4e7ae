/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/program.h"

#include "cuda/debug.h"
#include "cuda/right-of-way.h"
#include "render/pass-source.h"
#include "render/pass.h"
#include "render/prebuilt.h"
#include "render/samplers/sampler.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-plan", "Plans, and the kernels that they run on")

/* All that a pass's kernel depends on, within one chain. */
typedef struct {
  const CudapipeSampler *sampler;
  gboolean fills_buffer;
  CudapipeCode code;
  guint first_link, n_links;
  CudapipeRecipe recipe;
} Identity;

typedef struct {
  Identity identity;
  CudapipeModule *module;
  CudapipeLoadedKernel kernel;
} Entry;

struct CudapipeProgram {
  CudapipeContext *context;
  CudapipeChain *chain;
  GPtrArray *entries;
};

/* One kernel on its way into a program. */
typedef struct {
  const CudapipeProgram *program;
  const CudapipePass *pass;
  GBytes *image; /* if the caller has compiled it */
  gboolean was_built;
  Entry *entry;
  GError *error;
} Load;

const CudapipePass cudapipe_weights_pass = { .code = CUDAPIPE_CODE_WEIGHTS };

/* The common module has a kernel for each of these samplers, and a change of geometry may need the
 * other. */
static const CudapipePass common_passes[] = {
  { .code = CUDAPIPE_CODE_COMMON, .sampler = &cudapipe_direct_sampler },
  { .code = CUDAPIPE_CODE_COMMON, .sampler = &cudapipe_tiled_sampler },
};

CudapipeTarget
cudapipe_target_of_context (const CudapipeContext *context)
{
  return (CudapipeTarget){ context->device.architecture, cudapipe_driver.version };
}

static gboolean
is_prebuilt (const CudapipePass *pass)
{
  return pass->code != CUDAPIPE_CODE_RECIPE && pass->code != CUDAPIPE_CODE_FRAME;
}

static void
identify (const CudapipePass *pass, Identity *identity)
{
  memset (identity, 0, sizeof *identity);
  identity->code = pass->code;
  identity->n_links = pass->n_links;
  if (pass->is_for_one_format)
    identity->recipe.in = pass->argument.recipe.in;
  identity->fills_buffer = pass->buffer != NULL;
  identity->first_link = pass->n_links ? pass->first_link : 0;
  if (pass->code == CUDAPIPE_CODE_RECIPE || pass->code == CUDAPIPE_CODE_COMMON)
    identity->sampler = pass->sampler;
  if (pass->code == CUDAPIPE_CODE_RECIPE)
    identity->recipe = cudapipe_pass_compiled_recipe (pass);
}

static gboolean
has_identity (const CudapipePass *pass, const Identity *wanted)
{
  Identity identity;

  identify (pass, &identity);
  return memcmp ((const char *) &identity, (const char *) wanted, sizeof identity) == 0;
}

const CudapipeLoadedKernel *
cudapipe_program_find (const CudapipeProgram *program, const CudapipePass *pass)
{
  for (guint i = 0; i < program->entries->len; i++) {
    const Entry *entry = program->entries->pdata[i];

    if (has_identity (pass, &entry->identity))
      return &entry->kernel;
  }
  return NULL;
}

static GBytes *
find_binary (const CudapipePass *pass, const CudapipeChain *chain)
{
  return pass->code == CUDAPIPE_CODE_FRAME ? chain->links[pass->first_link].kernel->binary : NULL;
}

/* An address could come to mean another effect. */
static gsize
number_effect (GstObject *effect)
{
  static GMutex lock;
  static gsize last;
  GQuark key = g_quark_from_static_string ("cudapipe-effect-number");
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!g_object_get_qdata (G_OBJECT (effect), key))
    g_object_set_qdata (G_OBJECT (effect), key, GSIZE_TO_POINTER (++last));
  return GPOINTER_TO_SIZE (g_object_get_qdata (G_OBJECT (effect), key));
}

/* A module has its own variables, and its function one limit on shared memory. So two passes share
 * a module only if those are the same too. */
static char *
make_module_key (const CudapipePass *pass, const CudapipeChain *chain)
{
  if (is_prebuilt (pass))
    return g_strdup (cudapipe_prebuilt_name (pass->code));

  GBytes *binary = find_binary (pass, chain);
  g_autofree char *source = binary ? NULL : cudapipe_pass_source (pass, chain);
  g_autofree char *digest = binary ? g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, binary)
                                   : g_compute_checksum_for_string (G_CHECKSUM_SHA256, source, -1);
  GString *key = g_string_new (digest);

  if (pass->code == CUDAPIPE_CODE_FRAME)
    g_string_append_printf (key, " with %u shared bytes", pass->shared_bytes);
  for (guint i = pass->first_link; i < pass->first_link + pass->n_links; i++) {
    if (chain->links[i].kernel->has_variables)
      g_string_append_printf (key, " of effect %zu", number_effect (chain->links[i].effect));
  }
  return g_string_free (key, FALSE);
}

static GBytes *
build_image (gpointer data, GError **error)
{
  Load *load = data;
  CudapipeTarget target = cudapipe_target_of_context (load->program->context);
  GBytes *given = load->image ? load->image : find_binary (load->pass, load->program->chain);

  load->was_built = TRUE;
  if (given)
    return g_bytes_ref (given);
  if (is_prebuilt (load->pass))
    return cudapipe_prebuilt_image (load->pass->code, &target, error);
  GST_INFO ("A %s kernel is needed, for %s",
      load->pass->argument.recipe.is_general ? "general" : "specialised",
      load->pass->n_links ? load->program->chain->links[load->pass->first_link].effect->name
                          : "a conversion");
  g_autofree char *source = cudapipe_pass_source (load->pass, load->program->chain);
  return cudapipe_compile (source, &target, error);
}

const char *
cudapipe_pass_name_suspects (const CudapipePass *pass, const CudapipeChain *chain)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = pass->first_link; i < pass->first_link + pass->n_links; i++) {
    const CudapipeLink *link = &chain->links[i];
    if (!link->kernel->built_in)
      g_string_append_printf (names, "%s\"%s\" (%s)", names->len ? " or " : "",
          GST_OBJECT_NAME (link->effect), link->kernel->origin);
  }
  return names->len ? g_intern_string (names->str) : NULL;
}

static char *
name_function (const CudapipePass *pass)
{
  if (pass->code == CUDAPIPE_CODE_COMMON)
    return g_strconcat ("cudapipe_common_", pass->sampler->name, NULL);
  if (is_prebuilt (pass))
    return g_strconcat ("cudapipe_", cudapipe_prebuilt_name (pass->code), NULL);
  return g_strdup (pass->code == CUDAPIPE_CODE_FRAME ? "frame" : "cudapipe_pass");
}

static gboolean
find_function (
    const CudapipeProgram *program, const CudapipePass *pass, Entry *entry, GError **error)
{
  g_autofree char *name = name_function (pass);

  if (!cudapipe_module_get_function (entry->module, name, &entry->kernel.function, error))
    return FALSE;
  if (pass->code != CUDAPIPE_CODE_FRAME || pass->shared_bytes == 0)
    return TRUE;
  /* A frame kernel's static shared memory counts against the default limit too. */
  CUDAPIPE_GUARD_OR_RETURN (program->context, error, FALSE);
  return CUDAPIPE_CALL (error, cuFuncSetAttribute, entry->kernel.function,
      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, pass->shared_bytes);
}

static void
free_entry (gpointer data)
{
  g_autofree Entry *entry = data;

  g_clear_pointer (&entry->module, cudapipe_module_release);
}

/* With no `build`, it takes only a module that is loaded. */
static void
run_load (Load *load, CudapipeModuleBuild build)
{
  const CudapipeProgram *program = load->program;
  g_autofree char *key = make_module_key (load->pass, program->chain);
  const char *suspect = cudapipe_pass_name_suspects (load->pass, program->chain);
  Entry *entry = g_new0 (Entry, 1);

  identify (load->pass, &entry->identity);
  entry->kernel.suspect = suspect;
  entry->module = build ? cudapipe_module_acquire (program->context, key, build, load, &load->error)
                        : cudapipe_module_acquire_loaded (program->context, key);
  if (entry->module && find_function (program, load->pass, entry, &load->error)) {
    load->entry = entry;
    return;
  }
  free_entry (entry);
  if (suspect && g_error_matches (load->error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_DRIVER))
    g_prefix_error (&load->error, "Cannot load %s: ", suspect);
}

static gboolean
finish_load (CudapipeProgram *program, Load *load, GError **error)
{
  if (load->entry)
    g_ptr_array_add (program->entries, load->entry);
  else if (load->error)
    g_propagate_error (error, load->error);
  return load->entry != NULL;
}

static void
add_if_missing (const CudapipeProgram *program, const CudapipePass *pass, GArray *loads)
{
  Identity identity;

  identify (pass, &identity);
  for (guint i = 0; i < loads->len; i++) {
    if (has_identity (g_array_index (loads, Load, i).pass, &identity))
      return;
  }
  if (!cudapipe_program_find (program, pass))
    g_array_append_vals (loads, &(Load){ program, pass }, 1);
}

static GArray *
list_missing (const CudapipeProgram *program, const CudapipePlan *const *plans, guint n_plans)
{
  GArray *loads = g_array_new (FALSE, FALSE, sizeof (Load));

  for (guint p = 0; p < n_plans; p++) {
    for (guint i = 0; i < plans[p]->passes->len; i++) {
      const CudapipePass *pass = cudapipe_plan_pass (plans[p], i);
      gboolean is_common = pass->code == CUDAPIPE_CODE_COMMON;

      add_if_missing (program, pass, loads);
      for (guint j = 0; is_common && j < G_N_ELEMENTS (common_passes); j++)
        add_if_missing (program, &common_passes[j], loads);
      if (is_common || pass->n_entries)
        add_if_missing (program, &cudapipe_weights_pass, loads);
    }
  }
  return loads;
}

gboolean
cudapipe_program_covers (const CudapipeProgram *program, const CudapipePlan *plan)
{
  g_autoptr (GArray) missing = list_missing (program, &plan, 1);

  return missing->len == 0;
}

typedef struct {
  GArray *loads;
  int next;
} Queue;

static gpointer
work_through (gpointer data)
{
  Queue *queue = data;

  for (guint i; (i = g_atomic_int_add (&queue->next, 1)) < queue->loads->len;)
    run_load (&g_array_index (queue->loads, Load, i), build_image);
  return NULL;
}

gboolean
cudapipe_program_load (CudapipeProgram *program, const CudapipePlan *const *plans, guint n_plans,
    guint *n_loaded, GError **error)
{
  g_autoptr (GArray) loads = list_missing (program, plans, n_plans);
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();
  Queue queue = { loads };
  gboolean ok = TRUE;

  CUDAPIPE_OUT_OF_TRAFFIC;
  while (threads->len + 1 < MIN (loads->len, g_get_num_processors ()))
    g_ptr_array_add (threads, g_thread_new ("cudapipe-load", work_through, &queue));
  work_through (&queue);
  for (guint i = 0; i < threads->len; i++)
    g_thread_join (threads->pdata[i]);

  for (guint i = 0; i < loads->len; i++) {
    Load *load = &g_array_index (loads, Load, i);

    *n_loaded += load->entry && load->was_built;
    ok &= finish_load (program, load, ok ? error : NULL);
  }
  return ok;
}

void
cudapipe_program_adopt (CudapipeProgram *program, const CudapipePlan *plan)
{
  g_autoptr (GArray) loads = list_missing (program, &plan, 1);

  for (guint i = 0; i < loads->len; i++) {
    run_load (&g_array_index (loads, Load, i), NULL);
    finish_load (program, &g_array_index (loads, Load, i), NULL);
  }
}

gboolean
cudapipe_program_load_image (
    CudapipeProgram *program, const CudapipePass *pass, GBytes *image, GError **error)
{
  Load load = { program, pass, image };

  run_load (&load, build_image);
  return finish_load (program, &load, error);
}

CudapipeProgram *
cudapipe_program_new (CudapipeContext *context, CudapipeChain *chain)
{
  CudapipeProgram *program = g_new (CudapipeProgram, 1);

  *program = (CudapipeProgram){ g_object_ref (context), cudapipe_chain_ref (chain),
    g_ptr_array_new_with_free_func (free_entry) };
  return program;
}

void
cudapipe_program_free (CudapipeProgram *program)
{
  g_ptr_array_unref (program->entries);
  cudapipe_chain_unref (program->chain);
  g_object_unref (program->context);
  g_free (program);
}

gboolean
cudapipe_check_chain (CudapipeContext *context, const CudapipeChain *chain, GError **error)
{
  CudapipeTarget target = cudapipe_target_of_context (context);

  for (guint i = 0; i < chain->n_links; i++) {
    const CudapipeKernel *kernel = chain->links[i].kernel;
    if (kernel->binary)
      continue;
    if (!cudapipe_compiler_is_available (&target, error))
      return FALSE;
    if (kernel->built_in)
      continue;
    g_autofree char *text = cudapipe_kernel_standalone_source (kernel);
    g_autoptr (GBytes) image = cudapipe_compile (text, &target, error);
    if (!image)
      return FALSE;
  }
  return TRUE;
}
