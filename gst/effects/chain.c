/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a chain of effects from an element's settings, and hands on the children of the last one.
 */
#include "effects/chain.h"

#include "effects/chain-text.h"
#include "effects/effect.h"
#include "cuda/fail.h"

#define OWN_KERNEL "kernel"

/* One effect of a chain that is being made. All that can fail is done on these steps, before any
 * child object is touched. */
typedef struct {
  char *name;
  CudapipeKernel *kernel;
  GHashTable *values; /* CudapipeValue by property name */
} Step;

typedef struct {
  Step steps[CUDAPIPE_MAX_CHAIN_LENGTH];
  guint n_steps;

  CudapipeChain *previous;
  GPtrArray *known;
  gboolean text_is_new;
  CudapipeStamps *stamps;
} Draft;

static void
clear_draft (Draft *draft)
{
  for (guint i = 0; i < draft->n_steps; i++) {
    g_free (draft->steps[i].name);
    cudapipe_kernel_unref (draft->steps[i].kernel);
    g_hash_table_unref (draft->steps[i].values);
  }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Draft, clear_draft)

static void
free_value (gpointer value)
{
  cudapipe_value_clear (value);
  g_free (value);
}

char *
cudapipe_number_name (const char *name, CudapipeNameIsTaken is_taken, gconstpointer names)
{
  char *numbered = g_strdup (name);

  for (guint number = 2; is_taken (names, numbered); number++) {
    g_free (numbered);
    numbered = g_strdup_printf ("%s%u", name, number);
  }
  return numbered;
}

static gboolean
name_is_taken (gconstpointer data, const char *name)
{
  const Draft *draft = data;

  for (guint i = 0; i < draft->n_steps; i++) {
    if (g_strcmp0 (draft->steps[i].name, name) == 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
check_name (const Draft *draft, const char *name, GError **error)
{
  if (!*name || name[strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")])
    return CUDAPIPE_FAIL (
        error, EFFECT, "an effect's name must be letters, digits, hyphens or underscores");
  if (name_is_taken (draft, name))
    return CUDAPIPE_FAIL (error, EFFECT, "two effects are named %s", name);
  return TRUE;
}

/* Names that were asked for are given out first, so that the numbered ones can avoid them. */
static gboolean
name_steps (Draft *draft, GPtrArray *texts, GError **error)
{
  for (guint i = 0; i < texts->len; i++) {
    g_autofree char *name = cudapipe_step_text_take (texts->pdata[i], "name");
    if (name && !check_name (draft, name, error))
      return FALSE;
    draft->steps[i].name = g_steal_pointer (&name);
  }
  for (guint i = 0; i < texts->len; i++) {
    const char *effect = ((CudapipeStepText *) texts->pdata[i])->effect;
    if (!draft->steps[i].name)
      draft->steps[i].name = cudapipe_number_name (effect, name_is_taken, draft);
  }
  return TRUE;
}

static const CudapipeParam *
find_param (const CudapipeKernel *kernel, const char *key, GError **error)
{
  g_autofree char *name = g_strdelimit (g_strdup (key), "_", '-');
  g_autoptr (GString) known = g_string_new (NULL);

  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeParam *param = kernel->fields[i].param;
    if (param && g_str_equal (param->name, name))
      return param;
    if (param)
      g_string_append_printf (known, "%s%s", known->len ? ", " : "it has ", param->name);
  }
  g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "unknown parameter \"%s\"; %s", key,
      known->len ? known->str : "it has none");
  return NULL;
}

static gboolean
read_value (const Draft *draft, Step *step, const char *key, const char *text, GError **error)
{
  const CudapipeParam *param = find_param (step->kernel, key, error);

  if (!param)
    return FALSE;

  CudapipeValue *value = g_new0 (CudapipeValue, 1);
  if (!g_hash_table_insert (step->values, param->name, value))
    return CUDAPIPE_FAIL (error, EFFECT, "%s is set twice", param->name);
  if (!cudapipe_value_parse (param, text, value, error))
    return FALSE;

  GstObject *old = cudapipe_chain_find (draft->previous, step->name);
  if (old && !draft->text_is_new)
    cudapipe_effect_share_table (old, value, param->type);
  return cudapipe_value_load (param, value, error);
}

/* Reads a kernel from `text`, or if that is NULL from the file `origin`. */
static CudapipeKernel *
read_kernel (const Draft *draft, const char *origin, const char *text, GError **error)
{
  for (guint i = 0; draft->known && i < draft->known->len; i++) {
    if (g_str_equal (((CudapipeKernel *) draft->known->pdata[i])->origin, origin))
      return cudapipe_kernel_ref (draft->known->pdata[i]);
  }
  return text ? cudapipe_kernel_from_text (origin, text, draft->stamps, error)
              : cudapipe_kernel_from_file (origin, draft->stamps, error);
}

static gboolean
read_step (const Draft *draft, Step *step, CudapipeStepText *text, GError **error)
{
  if (g_str_equal (text->effect, OWN_KERNEL)) {
    g_autofree char *file = cudapipe_step_text_take (text, "file");
    if (!file)
      return CUDAPIPE_FAIL (error, EFFECT, "the effect " OWN_KERNEL " needs file=FILE");
    step->kernel = read_kernel (draft, file, NULL, error);
  } else {
    step->kernel = cudapipe_kernel_built_in (text->effect, error);
  }
  if (!step->kernel)
    return FALSE;

  for (guint i = 0; i < text->keys->len; i++) {
    if (!read_value (draft, step, text->keys->pdata[i], text->values->pdata[i], error)) {
      g_prefix_error (error, "%s: ", step->name);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
read_draft (Draft *draft, const CudapipeChainSettings *settings, GError **error)
{
  g_autoptr (GPtrArray) texts =
      cudapipe_chain_text_split (settings->effects ? settings->effects : "", error);
  gboolean has_own = settings->kernel || settings->kernel_source;

  if (!texts)
    return FALSE;
  if (texts->len + has_own > CUDAPIPE_MAX_CHAIN_LENGTH)
    return CUDAPIPE_FAIL (
        error, EFFECT, "a chain may have at most %d effects", CUDAPIPE_MAX_CHAIN_LENGTH);

  draft->n_steps = texts->len + has_own;
  for (guint i = 0; i < draft->n_steps; i++)
    draft->steps[i].values = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_value);
  if (has_own) {
    Step *own = &draft->steps[texts->len];
    own->name = g_strdup (OWN_KERNEL);
    own->kernel = settings->kernel
        ? read_kernel (draft, settings->kernel, NULL, error)
        : read_kernel (draft, "kernel-source", settings->kernel_source, error);
    if (!own->kernel)
      return FALSE;
  }

  if (!name_steps (draft, texts, error))
    return FALSE;
  for (guint i = 0; i < texts->len; i++) {
    if (!read_step (draft, &draft->steps[i], texts->pdata[i], error))
      return FALSE;
  }
  return TRUE;
}

static GstObject *
make_child (const Draft *draft, const Step *step)
{
  GstObject *old = cudapipe_chain_find (draft->previous, step->name);
  gboolean reuse = old && cudapipe_effect_fits (old, step->kernel);
  GstObject *effect = reuse ? gst_object_ref (old) : cudapipe_effect_new (step->kernel, step->name);

  if (old && !reuse)
    cudapipe_effect_inherit (effect, old);
  cudapipe_effect_assign (effect, step->values, draft->text_is_new);
  return effect;
}

CudapipeChain *
cudapipe_chain_new (const CudapipeChainSettings *settings, CudapipeChain *previous,
    gboolean text_is_new, CudapipeStamps *stamps, GError **error)
{
  g_auto (Draft) draft = {
    .previous = previous, .text_is_new = text_is_new, .stamps = stamps, .known = settings->known
  };

  if (!read_draft (&draft, settings, error))
    return NULL;

  CudapipeChain *chain = g_atomic_rc_box_new0 (CudapipeChain);
  chain->n_links = draft.n_steps;
  chain->links = g_new (CudapipeLink, chain->n_links);
  for (guint i = 0; i < chain->n_links; i++) {
    chain->links[i].effect = make_child (&draft, &draft.steps[i]);
    chain->links[i].kernel = cudapipe_kernel_ref (draft.steps[i].kernel);
  }
  return chain;
}

GstObject *
cudapipe_chain_find (const CudapipeChain *chain, const char *name)
{
  for (guint i = 0; chain && i < chain->n_links; i++) {
    if (g_str_equal (GST_OBJECT_NAME (chain->links[i].effect), name))
      return chain->links[i].effect;
  }
  return NULL;
}

gboolean
cudapipe_chain_has_field (const CudapipeChain *chain, CudapipeFieldKind kind)
{
  for (guint i = 0; i < chain->n_links; i++) {
    if (cudapipe_kernel_has_field (chain->links[i].kernel, kind))
      return TRUE;
  }
  return FALSE;
}

CudapipeChain *
cudapipe_chain_ref (CudapipeChain *chain)
{
  return g_atomic_rc_box_acquire (chain);
}

static void
clear_chain (gpointer data)
{
  CudapipeChain *chain = data;

  for (guint i = 0; i < chain->n_links; i++) {
    gst_object_unref (chain->links[i].effect);
    cudapipe_kernel_unref (chain->links[i].kernel);
  }
  g_free (chain->links);
}

void
cudapipe_chain_unref (CudapipeChain *chain)
{
  if (chain)
    g_atomic_rc_box_release_full (chain, clear_chain);
}

void
cudapipe_link_snapshot (
    const CudapipeLink *link, GstClockTime stream_time, guint8 *params, CudapipeTable **tables)
{
  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    gst_object_sync_values (link->effect, stream_time);
  cudapipe_effect_snapshot (link->effect, link->kernel, params, tables);
}
