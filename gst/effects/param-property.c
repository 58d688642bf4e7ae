/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "effects/param-property.h"

#include "cuda/fail.h"

#include <float.h>

#define FLAGS (G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING)
#define CONTROLLABLE (FLAGS | GST_PARAM_CONTROLLABLE)

/* The type keeps pointers into `param`, which its class holds for good. */
static GType
register_enum (const CudapipeParam *param, const char *owner)
{
  g_autofree char *name = g_strconcat (owner, "-", param->name, NULL);
  guint count = g_strv_length (param->choices);
  GArray *values = g_array_new (TRUE, TRUE, sizeof (GEnumValue));

  for (guint i = 0; i < count; i++)
    g_array_append_vals (values, &(GEnumValue){ i, param->choices[i], param->choices[i] }, 1);
  return g_enum_register_static (name, (GEnumValue *) g_array_free (values, FALSE));
}

GParamSpec *
cudapipe_param_make_spec (const CudapipeParam *param, const char *owner)
{
  const char *name = param->name, *doc = param->doc;
  double fallback = param->fallback.numbers[0];

  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      return g_param_spec_float (name, name, doc, param->min, param->max, fallback, CONTROLLABLE);
    case CUDAPIPE_PARAM_INT:
      return g_param_spec_int (name, name, doc, param->min, param->max, fallback, CONTROLLABLE);
    case CUDAPIPE_PARAM_BOOL:
      return g_param_spec_boolean (name, name, doc, fallback != 0, CONTROLLABLE);
    case CUDAPIPE_PARAM_COLOR:
      return g_param_spec_uint (name, name, doc, 0, G_MAXUINT32, fallback, CONTROLLABLE);
    case CUDAPIPE_PARAM_ENUM:
      return g_param_spec_enum (
          name, name, doc, register_enum (param, owner), fallback, CONTROLLABLE);
    case CUDAPIPE_PARAM_MATRIX:
      return gst_param_spec_array (name, name, doc,
          g_param_spec_double ("element", "element", NULL, -FLT_MAX, FLT_MAX, 0, G_PARAM_READWRITE),
          FLAGS);
    default:
      return g_param_spec_string (name, name, doc, param->fallback.path, FLAGS);
  }
}

static gboolean
matrix_from_array (const CudapipeParam *param, const GValue *array, double *numbers, GError **error)
{
  guint length = gst_value_array_get_size (array);

  if (length != CUDAPIPE_MATRIX_LENGTH)
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s must be nine numbers, row by row, not %u", param->name, length);
  for (guint i = 0; i < length; i++)
    numbers[i] = g_value_get_double (gst_value_array_get_value (array, i));
  return TRUE;
}

static void
matrix_to_array (const double *numbers, GValue *array)
{
  for (int i = 0; i < CUDAPIPE_MATRIX_LENGTH; i++) {
    GValue element = G_VALUE_INIT;
    g_value_set_double (g_value_init (&element, G_TYPE_DOUBLE), numbers[i]);
    gst_value_array_append_and_take_value (array, &element);
  }
}

gboolean
cudapipe_value_from_property (
    const CudapipeParam *param, const GValue *from, CudapipeValue *to, GError **error)
{
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      to->numbers[0] = g_value_get_float (from);
      return TRUE;
    case CUDAPIPE_PARAM_INT:
      to->numbers[0] = g_value_get_int (from);
      return TRUE;
    case CUDAPIPE_PARAM_BOOL:
      to->numbers[0] = g_value_get_boolean (from);
      return TRUE;
    case CUDAPIPE_PARAM_COLOR:
      to->numbers[0] = g_value_get_uint (from);
      return TRUE;
    case CUDAPIPE_PARAM_ENUM:
      to->numbers[0] = g_value_get_enum (from);
      return TRUE;
    case CUDAPIPE_PARAM_MATRIX:
      return matrix_from_array (param, from, to->numbers, error);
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
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
      g_value_set_float (to, from->numbers[0]);
      break;
    case CUDAPIPE_PARAM_INT:
      g_value_set_int (to, from->numbers[0]);
      break;
    case CUDAPIPE_PARAM_BOOL:
      g_value_set_boolean (to, from->numbers[0] != 0);
      break;
    case CUDAPIPE_PARAM_COLOR:
      g_value_set_uint (to, from->numbers[0]);
      break;
    case CUDAPIPE_PARAM_ENUM:
      g_value_set_enum (to, from->numbers[0]);
      break;
    case CUDAPIPE_PARAM_MATRIX:
      matrix_to_array (from->numbers, to);
      break;
    default:
      g_value_set_string (to, from->path);
      break;
  }
}
