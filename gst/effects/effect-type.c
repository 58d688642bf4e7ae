/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The GTypes of effects' child objects.
 *
 * A property's range, default and text belong to its class, and GLib never frees a class. So that
 * edits do not pile them up, a type that has no instances left is described anew, for any kernel
 * whose parameters have the same names and types. */
#include "effects/effect-type.h"

#include "effects/param-property.h"

static GRecMutex lock;

static GPtrArray *
list_params (const CudapipeKernel *kernel)
{
  GPtrArray *params = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_param_unref);

  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].param)
      g_ptr_array_add (params, cudapipe_param_ref (kernel->fields[i].param));
  }
  return params;
}

static char *
signature_of (const GPtrArray *params)
{
  GString *signature = g_string_new (NULL);

  for (guint i = 0; i < params->len; i++) {
    const CudapipeParam *param = params->pdata[i];
    g_autofree char *valid = cudapipe_param_describe (param);
    g_autofree char *fallback = cudapipe_value_format (param, &param->fallback);

    g_string_append_printf (
        signature, "%s\n%s\n%s\n%s\n", param->name, valid, fallback, param->doc);
  }
  return g_string_free (signature, FALSE);
}

/* A digest of what a class cannot change. */
static char *
shape_of (const GPtrArray *params)
{
  g_autoptr (GString) shape = g_string_new (NULL);

  for (guint i = 0; i < params->len; i++) {
    const CudapipeParam *param = params->pdata[i];
    g_string_append_printf (shape, "%s %d %d\n", param->name, param->type, param->length > 0);
  }
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, shape->str, -1);
}

static void
class_init (gpointer data, gpointer class_data)
{
  CudapipeEffectClass *class = data;
  GObjectClass *object_class = data, *base = g_type_class_peek_parent (data);

  object_class->set_property = base->set_property;
  object_class->get_property = base->get_property;
  class->params = g_ptr_array_ref (class_data);
  class->signature = signature_of (class->params);
  for (guint i = 0; i < class->params->len; i++)
    g_object_class_install_property (object_class, i + 1,
        cudapipe_param_make_spec (class->params->pdata[i], G_OBJECT_CLASS_NAME (class)));
}

static void
instance_init (GTypeInstance *instance, gpointer class)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  ((CudapipeEffectClass *) class)->n_instances++;
}

void
cudapipe_effect_type_release (GObject *instance)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  ((CudapipeEffectClass *) G_OBJECT_GET_CLASS (instance))->n_instances--;
}

static GType
register_type (GType base, const char *name, GPtrArray *params)
{
  GTypeQuery sizes;

  g_type_query (base, &sizes);
  GTypeInfo info = {
    .class_size = sizes.class_size,
    .class_init = class_init,
    .class_data = params,
    .instance_size = sizes.instance_size,
    .instance_init = instance_init,
  };
  GType type = g_type_register_static (base, name, &info, 0);
  g_type_class_ref (type);
  return type;
}

static GType
describe_anew (CudapipeEffectClass *class, GPtrArray *params)
{
  for (guint i = 0; i < params->len; i++) {
    const CudapipeParam *param = params->pdata[i];
    cudapipe_param_update_spec (
        param, g_object_class_find_property (G_OBJECT_CLASS (class), param->name));
  }
  g_ptr_array_unref (class->params);
  g_free (class->signature);
  class->params = g_ptr_array_ref (params);
  class->signature = signature_of (params);
  return G_TYPE_FROM_CLASS (class);
}

static GType
find_type (GType base, GPtrArray *params)
{
  g_autofree char *shape = shape_of (params);
  g_autofree char *signature = signature_of (params);
  CudapipeEffectClass *unused = NULL;

  for (guint number = 1;; number++) {
    g_autofree char *name = g_strdup_printf ("CudapipeEffect-%.16s-%u", shape, number);
    GType type = g_type_from_name (name);

    if (!type)
      return unused ? describe_anew (unused, params) : register_type (base, name, params);
    CudapipeEffectClass *class = g_type_class_peek (type);
    if (g_str_equal (class->signature, signature))
      return type;
    if (class->n_instances == 0)
      unused = class;
  }
}

GstObject *
cudapipe_effect_type_instantiate (GType base, const CudapipeKernel *kernel, const char *name)
{
  g_autoptr (GPtrArray) params = list_params (kernel);
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&lock);

  return g_object_new (find_type (base, params), "name", name, NULL);
}

gboolean
cudapipe_effect_type_fits (const CudapipeEffectClass *class, const CudapipeKernel *kernel)
{
  g_autoptr (GPtrArray) params = list_params (kernel);
  g_autofree char *signature = signature_of (params);

  return g_str_equal (class->signature, signature);
}
