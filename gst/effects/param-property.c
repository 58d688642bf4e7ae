/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a parameter's GParamSpec, and carries its value to and from a GValue. */
#include "effects/param-property.h"

#include "cuda/fail.h"

#include <float.h>

#define FLAGS (G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING)
#define CONTROLLABLE (FLAGS | GST_PARAM_CONTROLLABLE)

static GEnumValue *
list_choices (const CudapipeParam *param)
{
  GEnumValue *values = g_new0 (GEnumValue, g_strv_length (param->choices) + 1);

  for (int i = 0; param->choices[i]; i++)
    values[i] = (GEnumValue){ i, param->choices[i], param->choices[i] };
  return values;
}

static GParamSpec *
make_enum_spec (const CudapipeParam *param, const char *owner)
{
  /* A type keeps the list that it is registered with. The real one replaces it in the class. */
  static const GEnumValue first_list[] = { { 0, "", "" }, { 0 } };
  g_autofree char *type_name = g_strconcat (owner, "-", param->name, NULL);
  GParamSpec *spec = g_param_spec_enum (param->name, param->name, NULL,
      g_enum_register_static (type_name, first_list), 0, CONTROLLABLE);

  G_PARAM_SPEC_ENUM (spec)->enum_class->values = NULL;
  return spec;
}

static GParamSpec *
make_element_spec (const CudapipeParam *param)
{
  if (param->type == CUDAPIPE_PARAM_INT)
    return g_param_spec_int ("element", "element", NULL, G_MININT, G_MAXINT, 0, G_PARAM_READWRITE);
  return g_param_spec_double ("element", "element", NULL, -FLT_MAX, FLT_MAX, 0, G_PARAM_READWRITE);
}

/* Makes a spec that has no range, default or text yet. */
static GParamSpec *
make_blank_spec (const CudapipeParam *param, const char *owner)
{
  const char *name = param->name;

  if (param->length > 0)
    return gst_param_spec_array (name, name, NULL, make_element_spec (param), FLAGS);
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      return g_param_spec_float (name, name, NULL, 0, 0, 0, CONTROLLABLE);
    case CUDAPIPE_PARAM_INT:
      return g_param_spec_int (name, name, NULL, 0, 0, 0, CONTROLLABLE);
    case CUDAPIPE_PARAM_BOOL:
      return g_param_spec_boolean (name, name, NULL, FALSE, CONTROLLABLE);
    case CUDAPIPE_PARAM_COLOR:
      return g_param_spec_uint (name, name, NULL, 0, G_MAXUINT32, 0, CONTROLLABLE);
    case CUDAPIPE_PARAM_ENUM:
      return make_enum_spec (param, owner);
    default:
      return g_param_spec_string (name, name, NULL, NULL, FLAGS);
  }
}

GParamSpec *
cudapipe_param_make_spec (const CudapipeParam *param, const char *owner)
{
  GParamSpec *spec = make_blank_spec (param, owner);

  cudapipe_param_update_spec (param, spec);
  return spec;
}

static void
update_choices (const CudapipeParam *param, GEnumClass *class)
{
  g_free (class->values);
  class->values = list_choices (param);
  class->n_values = g_strv_length (param->choices);
  class->maximum = class->n_values - 1;
}

static void
update_range_and_default (const CudapipeParam *param, GParamSpec *spec)
{
  double fallback = param->fallback.number;

  if (G_IS_PARAM_SPEC_FLOAT (spec)) {
    G_PARAM_SPEC_FLOAT (spec)->minimum = param->min;
    G_PARAM_SPEC_FLOAT (spec)->maximum = param->max;
    G_PARAM_SPEC_FLOAT (spec)->default_value = fallback;
  } else if (G_IS_PARAM_SPEC_INT (spec)) {
    G_PARAM_SPEC_INT (spec)->minimum = param->min;
    G_PARAM_SPEC_INT (spec)->maximum = param->max;
    G_PARAM_SPEC_INT (spec)->default_value = fallback;
  } else if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    G_PARAM_SPEC_BOOLEAN (spec)->default_value = fallback != 0;
  } else if (G_IS_PARAM_SPEC_UINT (spec)) {
    G_PARAM_SPEC_UINT (spec)->default_value = fallback;
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    update_choices (param, G_PARAM_SPEC_ENUM (spec)->enum_class);
    G_PARAM_SPEC_ENUM (spec)->default_value = fallback;
  } else if (G_IS_PARAM_SPEC_STRING (spec)) {
    G_PARAM_SPEC_STRING (spec)->default_value = param->fallback.path;
  }
}

void
cudapipe_param_update_spec (const CudapipeParam *param, GParamSpec *spec)
{
  update_range_and_default (param, spec);
  spec->_blurb = param->doc;
  /* GLib keeps a copy of the default. */
  g_param_value_set_default (spec, (GValue *) g_param_spec_get_default_value (spec));
}

/* The range is checked here, where a double can first be rounded as the range was. */
static gboolean
numbers_from_array (
    const CudapipeParam *param, const GValue *array, double *numbers, GError **error)
{
  gboolean is_valid = gst_value_array_get_size (array) == param->length;

  for (guint i = 0; is_valid && i < param->length; i++) {
    const GValue *element = gst_value_array_get_value (array, i);

    numbers[i] =
        G_VALUE_HOLDS_INT (element) ? g_value_get_int (element) : g_value_get_double (element);
    double stored = param->type == CUDAPIPE_PARAM_INT ? numbers[i] : (float) numbers[i];
    is_valid = stored >= param->min && stored <= param->max;
  }
  if (is_valid)
    return TRUE;

  g_autofree char *valid = cudapipe_param_describe (param);
  g_autofree char *given = gst_value_serialize (array);
  return CUDAPIPE_FAIL (error, EFFECT, "%s must be %s, not %.200s", param->name, valid, given);
}

static void
numbers_to_array (const CudapipeParam *param, const double *numbers, GValue *array)
{
  for (guint i = 0; i < param->length; i++) {
    GValue element = G_VALUE_INIT;

    if (param->type == CUDAPIPE_PARAM_INT)
      g_value_set_int (g_value_init (&element, G_TYPE_INT), numbers[i]);
    else
      g_value_set_double (g_value_init (&element, G_TYPE_DOUBLE), numbers[i]);
    gst_value_array_append_and_take_value (array, &element);
  }
}

gboolean
cudapipe_value_from_property (
    const CudapipeParam *param, const GValue *from, CudapipeValue *to, GError **error)
{
  if (param->length > 0)
    return numbers_from_array (param, from, cudapipe_value_make_numbers (to, param->length), error);
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      to->number = g_value_get_float (from);
      return TRUE;
    case CUDAPIPE_PARAM_INT:
      to->number = g_value_get_int (from);
      return TRUE;
    case CUDAPIPE_PARAM_BOOL:
      to->number = g_value_get_boolean (from);
      return TRUE;
    case CUDAPIPE_PARAM_COLOR:
      to->number = g_value_get_uint (from);
      return TRUE;
    case CUDAPIPE_PARAM_ENUM:
      to->number = g_value_get_enum (from);
      return TRUE;
    default: {
      const char *path = g_value_get_string (from);
      return cudapipe_value_parse (param, path ? path : "", to, error) &&
          cudapipe_value_load (param, to, error);
    }
  }
}

void
cudapipe_value_to_property (const CudapipeParam *param, const CudapipeValue *from, GValue *to)
{
  if (param->length > 0) {
    numbers_to_array (param, cudapipe_value_get_numbers (from), to);
    return;
  }
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      g_value_set_float (to, from->number);
      break;
    case CUDAPIPE_PARAM_INT:
      g_value_set_int (to, from->number);
      break;
    case CUDAPIPE_PARAM_BOOL:
      g_value_set_boolean (to, from->number != 0);
      break;
    case CUDAPIPE_PARAM_COLOR:
      g_value_set_uint (to, from->number);
      break;
    case CUDAPIPE_PARAM_ENUM:
      g_value_set_enum (to, from->number);
      break;
    default:
      g_value_set_string (to, from->path);
      break;
  }
}
