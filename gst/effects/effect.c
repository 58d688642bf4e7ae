/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The child object that holds an effect's values. Each parameter has two: the one that its property
 * shows, and the one that frames get, which lags while an edit is being compiled. */
#include "effects/effect.h"

#include "effects/effect-type.h"
#include "effects/param-property.h"

typedef enum {
  ORIGIN_DEFAULT,
  ORIGIN_TEXT,
  ORIGIN_PROPERTY,
} Origin;

typedef struct {
  CudapipeValue value;
  Origin origin;
} Setting;

typedef struct {
  Setting shown;     /* what the property reads as */
  Setting committed; /* what frames get */
  GError *refusal;

  /* A change to its file that has been seen, and whether the file was then read. */
  char *new_stamp;
  gboolean was_reread;
} Slot;

typedef struct {
  GstObject parent;

  /* Under the object lock. */
  Slot *slots;
  gboolean live;
} Effect;

#define CLASS_OF(effect) ((const CudapipeEffectClass *) G_OBJECT_GET_CLASS (effect))
#define N_PARAMS(effect) (CLASS_OF (effect)->params->len)
#define PARAM(effect, i) ((const CudapipeParam *) CLASS_OF (effect)->params->pdata[i])

static void
copy_setting (Setting *to, const Setting *from)
{
  cudapipe_value_copy (&to->value, &from->value);
  to->origin = from->origin;
}

static void
set_slot (Slot *slot, const CudapipeValue *value, Origin origin, gboolean commit)
{
  cudapipe_value_copy (&slot->shown.value, value);
  slot->shown.origin = origin;
  g_clear_error (&slot->refusal);
  if (commit)
    copy_setting (&slot->committed, &slot->shown);
}

static void
refuse (Effect *self, Slot *slot, const GError *error)
{
  GST_OBJECT_LOCK (self);
  gboolean live = self->live;
  if (!live) {
    g_clear_error (&slot->refusal);
    slot->refusal = g_error_copy (error);
  }
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GstObject) element = gst_object_get_parent (GST_OBJECT (self));
  if (live && element)
    GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
        ("%s keeps its old value: %s", GST_OBJECT_NAME (self), error->message), (NULL));
}

static void
set_property (GObject *object, guint id, const GValue *from, GParamSpec *spec)
{
  Effect *self = (Effect *) object;
  g_auto (CudapipeValue) value = { 0 };
  g_autoptr (GError) error = NULL;

  if (!cudapipe_value_from_property (PARAM (self, id - 1), from, &value, &error)) {
    refuse (self, &self->slots[id - 1], error);
    return;
  }
  GST_OBJECT_LOCK (self);
  set_slot (&self->slots[id - 1], &value, ORIGIN_PROPERTY, TRUE);
  GST_OBJECT_UNLOCK (self);
}

static void
get_property (GObject *object, guint id, GValue *to, GParamSpec *spec)
{
  Effect *self = (Effect *) object;

  GST_OBJECT_LOCK (self);
  cudapipe_value_to_property (PARAM (self, id - 1), &self->slots[id - 1].shown.value, to);
  GST_OBJECT_UNLOCK (self);
}

static gboolean
set_image (Effect *self, const char *name, GstSample *sample)
{
  for (guint i = 0; i < N_PARAMS (self); i++) {
    g_auto (CudapipeValue) value = { 0 };
    g_autoptr (GError) error = NULL;

    if (PARAM (self, i)->type != CUDAPIPE_PARAM_IMAGE || g_strcmp0 (name, PARAM (self, i)->name))
      continue;
    if (sample && !(value.table = cudapipe_table_from_sample (sample, &error))) {
      refuse (self, &self->slots[i], error);
      return FALSE;
    }
    GST_OBJECT_LOCK (self);
    set_slot (&self->slots[i], &value, ORIGIN_PROPERTY, TRUE);
    GST_OBJECT_UNLOCK (self);
    g_object_notify (G_OBJECT (self), name);
    return TRUE;
  }
  return FALSE;
}

static void
finalize (GObject *object)
{
  Effect *self = (Effect *) object;

  for (guint i = 0; i < N_PARAMS (self); i++) {
    cudapipe_value_clear (&self->slots[i].shown.value);
    cudapipe_value_clear (&self->slots[i].committed.value);
    g_clear_error (&self->slots[i].refusal);
    g_free (self->slots[i].new_stamp);
  }
  g_free (self->slots);
  cudapipe_effect_type_release (object);
  G_OBJECT_CLASS (g_type_class_peek (GST_TYPE_OBJECT))->finalize (object);
}

static void
class_init (gpointer class, gpointer unused)
{
  G_OBJECT_CLASS (class)->set_property = set_property;
  G_OBJECT_CLASS (class)->get_property = get_property;
  G_OBJECT_CLASS (class)->finalize = finalize;

  /* Gives the image parameter of this name a frame in place of a file, or with NULL nothing. */
  g_signal_new_class_handler ("set-image", G_TYPE_FROM_CLASS (class),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (set_image), NULL, NULL, NULL, G_TYPE_BOOLEAN,
      2, G_TYPE_STRING, GST_TYPE_SAMPLE);
}

static void
instance_init (GTypeInstance *instance, gpointer subclass)
{
  const GPtrArray *params = ((const CudapipeEffectClass *) subclass)->params;
  Effect *self = (Effect *) instance;

  self->slots = g_new0 (Slot, params->len);
  for (guint i = 0; i < params->len; i++)
    set_slot (
        &self->slots[i], &((CudapipeParam *) params->pdata[i])->fallback, ORIGIN_DEFAULT, TRUE);
}

static GType
base_type (void)
{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type,
        g_type_register_static_simple (GST_TYPE_OBJECT, "CudapipeEffect",
            sizeof (CudapipeEffectClass), class_init, sizeof (Effect), instance_init,
            G_TYPE_FLAG_ABSTRACT));
  return type;
}

GstObject *
cudapipe_effect_new (CudapipeKernel *kernel, const char *name)
{
  return gst_object_ref_sink (cudapipe_effect_type_instantiate (base_type (), kernel, name));
}

gboolean
cudapipe_effect_fits (GstObject *effect, CudapipeKernel *kernel)
{
  return cudapipe_effect_type_fits (CLASS_OF (effect), kernel);
}

/* Carries a value over from a parameter of the same name. A number is clamped to the new range, and
 * anything else must be valid as it was written. */
static void
inherit_slot (Slot *slot, const CudapipeParam *param, const Slot *old, const CudapipeParam *was)
{
  g_auto (CudapipeValue) value = { 0 };
  g_autofree char *text = cudapipe_value_format (was, &old->shown.value);
  gboolean fits = param->type == was->type && param->length == was->length;

  cudapipe_value_copy (&value, &old->shown.value);
  if (!fits || param->type == CUDAPIPE_PARAM_ENUM)
    fits = !cudapipe_param_is_file (param) && cudapipe_value_parse (param, text, &value, NULL);
  double *numbers = cudapipe_value_get_numbers (&value);
  for (guint i = 0; fits && cudapipe_param_has_range (param) && i < MAX (param->length, 1); i++)
    numbers[i] = CLAMP (numbers[i], param->min, param->max);

  if (fits && old->shown.origin != ORIGIN_DEFAULT)
    set_slot (slot, &value, old->shown.origin, TRUE);
  if (old->refusal)
    slot->refusal = g_error_copy (old->refusal);
}

/* A binding belongs to one object for life, so make another of its type with its properties. */
static void
inherit_binding (GstObject *effect, GstObject *old, const char *name)
{
  g_autoptr (GstControlBinding) binding = gst_object_get_control_binding (old, name);

  if (!binding)
    return;

  guint n_specs, n_values = 0;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (binding), &n_specs);
  const char **names = g_newa (const char *, n_specs);
  GValue *values = g_newa (GValue, n_specs);
  for (guint i = 0; i < n_specs; i++) {
    if (specs[i]->owner_type == GST_TYPE_OBJECT ||
        (specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE)
      continue;
    names[n_values] = specs[i]->name;
    values[n_values] = (GValue) G_VALUE_INIT;
    g_object_get_property (G_OBJECT (binding), specs[i]->name, &values[n_values]);
    if (g_str_equal (specs[i]->name, "object"))
      g_value_set_object (&values[n_values], effect);
    n_values++;
  }

  g_autoptr (GstControlBinding) copy = gst_object_ref_sink (
      g_object_new_with_properties (G_OBJECT_TYPE (binding), n_values, names, values));
  gst_control_binding_set_disabled (copy, gst_control_binding_is_disabled (binding));
  if (copy->pspec)
    gst_object_add_control_binding (effect, copy);
  while (n_values > 0)
    g_value_unset (&values[--n_values]);
}

void
cudapipe_effect_inherit (GstObject *effect, GstObject *old)
{
  for (guint i = 0; i < N_PARAMS (effect); i++) {
    for (guint j = 0; j < N_PARAMS (old); j++) {
      if (!g_str_equal (PARAM (effect, i)->name, PARAM (old, j)->name))
        continue;
      GST_OBJECT_LOCK (old);
      inherit_slot (&((Effect *) effect)->slots[i], PARAM (effect, i), &((Effect *) old)->slots[j],
          PARAM (old, j));
      GST_OBJECT_UNLOCK (old);
      inherit_binding (effect, old, PARAM (effect, i)->name);
    }
  }
}

void
cudapipe_effect_share_table (GstObject *effect, CudapipeValue *value, CudapipeParamType type)
{
  GST_OBJECT_LOCK (effect);
  for (guint i = 0; i < N_PARAMS (effect) && !value->table; i++) {
    const CudapipeValue *held = &((Effect *) effect)->slots[i].shown.value;
    if (held->table && held->path && PARAM (effect, i)->type == type &&
        g_strcmp0 (held->path, value->path) == 0)
      value->table = cudapipe_table_ref (held->table);
  }
  GST_OBJECT_UNLOCK (effect);
}

void
cudapipe_effect_assign (GstObject *effect, GHashTable *values, gboolean override)
{
  Effect *self = (Effect *) effect;

  GST_OBJECT_LOCK (self);
  for (guint i = 0; i < N_PARAMS (self); i++) {
    const CudapipeParam *param = PARAM (self, i);
    const CudapipeValue *value = g_hash_table_lookup (values, param->name);
    Slot *slot = &self->slots[i];

    if (value && (override || (slot->shown.origin != ORIGIN_PROPERTY && !slot->refusal)))
      set_slot (slot, value, ORIGIN_TEXT, !self->live);
    else if (!value && slot->shown.origin == ORIGIN_TEXT)
      set_slot (slot, &param->fallback, ORIGIN_DEFAULT, !self->live);
  }
  GST_OBJECT_UNLOCK (self);
}

/* Loads with the lock released, so that no frame waits for the disk. */
static gboolean
check_slot (Effect *self, Slot *slot, const CudapipeParam *param, GError **error)
{
  g_auto (CudapipeValue) value = { 0 };

  GST_OBJECT_LOCK (self);
  GError *refusal = slot->refusal ? g_error_copy (slot->refusal) : NULL;
  cudapipe_value_copy (&value, &slot->shown.value);
  GST_OBJECT_UNLOCK (self);

  if (refusal) {
    g_propagate_error (error, refusal);
    return FALSE;
  }
  if (!value.path || value.table)
    return TRUE;
  if (!cudapipe_value_load (param, &value, error))
    return FALSE;

  GST_OBJECT_LOCK (self);
  if (slot->shown.origin == ORIGIN_DEFAULT)
    set_slot (slot, &value, ORIGIN_DEFAULT, !self->live);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

gboolean
cudapipe_effect_check (GstObject *effect, GError **error)
{
  Effect *self = (Effect *) effect;

  for (guint i = 0; i < N_PARAMS (self); i++) {
    if (!check_slot (self, &self->slots[i], PARAM (self, i), error)) {
      g_prefix_error (error, "%s: ", GST_OBJECT_NAME (self));
      return FALSE;
    }
  }
  return TRUE;
}

/* A save may take several writes, so a file is read once it has changed and then held still. */
static gboolean
is_due_for_reading (Slot *slot, const CudapipeValue *held)
{
  g_autofree char *stamp = cudapipe_file_stamp (held->path);

  if (g_str_equal (stamp, held->table->stamp))
    return FALSE;
  if (g_strcmp0 (stamp, slot->new_stamp) != 0) {
    g_free (slot->new_stamp);
    slot->new_stamp = g_steal_pointer (&stamp);
    slot->was_reread = FALSE;
    return FALSE;
  }
  gboolean is_due = !slot->was_reread;
  slot->was_reread = TRUE;
  return is_due;
}

static gboolean
reload_slot (Effect *self, Slot *slot, const CudapipeParam *param)
{
  g_auto (CudapipeValue) held = { 0 };
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  cudapipe_value_copy (&held, &slot->committed.value);
  GST_OBJECT_UNLOCK (self);
  if (!held.table || !held.path || !is_due_for_reading (slot, &held))
    return FALSE;

  g_auto (CudapipeValue) fresh = { .path = g_strdup (held.path) };
  if (!cudapipe_value_load (param, &fresh, &error)) {
    refuse (self, slot, error);
    return FALSE;
  }

  /* The property may have been set meanwhile. */
  GST_OBJECT_LOCK (self);
  if (slot->shown.value.table == held.table)
    cudapipe_value_copy (&slot->shown.value, &fresh);
  if (slot->committed.value.table == held.table)
    cudapipe_value_copy (&slot->committed.value, &fresh);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

gboolean
cudapipe_effect_reload_files (GstObject *effect)
{
  Effect *self = (Effect *) effect;
  gboolean any = FALSE;

  for (guint i = 0; i < N_PARAMS (self); i++) {
    if (cudapipe_param_is_file (PARAM (self, i)))
      any |= reload_slot (self, &self->slots[i], PARAM (self, i));
  }
  return any;
}

void
cudapipe_effect_set_live (GstObject *effect, gboolean live)
{
  Effect *self = (Effect *) effect;

  GST_OBJECT_LOCK (self);
  self->live = live;
  for (guint i = 0; i < N_PARAMS (self); i++)
    copy_setting (&self->slots[i].committed, &self->slots[i].shown);
  GST_OBJECT_UNLOCK (self);
}

void
cudapipe_effect_revert (GstObject *effect)
{
  Slot *slots = ((Effect *) effect)->slots;

  GST_OBJECT_LOCK (effect);
  for (guint i = 0; i < N_PARAMS (effect); i++)
    copy_setting (&slots[i].shown, &slots[i].committed);
  GST_OBJECT_UNLOCK (effect);
}

void
cudapipe_effect_snapshot (
    GstObject *effect, const CudapipeKernel *kernel, guint8 *params, CudapipeTable **tables)
{
  const Slot *slot = ((Effect *) effect)->slots;

  memset (params, 0, kernel->params_size);
  GST_OBJECT_LOCK (effect);
  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeField *field = &kernel->fields[i];

    tables[i] = NULL;
    if (!field->param)
      continue;
    const CudapipeValue *value = &slot++->committed.value;
    cudapipe_value_pack (field->param, value, params + field->offset);
    if (value->table)
      tables[i] = cudapipe_table_ref (value->table);
  }
  GST_OBJECT_UNLOCK (effect);
}
