/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses the part of a declaration that makes a property: its default, its range and its text. */
#include "effects/param-declaration.h"

#include "cuda/fail.h"

#include <float.h>

#define SPACE " \t"
#define MAX_CHOICES 256

/* What lies between the first character and `closing`. */
static gboolean
take_enclosed (const char **text, char closing, char **inside, GError **error)
{
  const char *end = strchr (*text + 1, closing);

  if (!end)
    return CUDAPIPE_FAIL (error, EFFECT, "a %c is never closed", **text);
  *inside = g_strndup (*text + 1, end - *text - 1);
  *text = end + 1;
  return TRUE;
}

/* Leaves `fallback` NULL if there is none. */
static gboolean
take_default (const char **text, char **fallback, GError **error)
{
  *text += strspn (*text, SPACE);
  if (**text != '=')
    return TRUE;
  *text += 1 + strspn (*text + 1, SPACE);
  if (**text == '"')
    return take_enclosed (text, '"', fallback, error);

  gsize length = **text == '<' ? strcspn (*text, ">") : strcspn (*text, SPACE "[");
  length += (*text)[length] == '>';
  *fallback = g_strndup (*text, length);
  *text += length;
  return TRUE;
}

static gboolean
parse_bounds (CudapipeParam *param, GStrv items, GError **error)
{
  gboolean is_whole = param->type == CUDAPIPE_PARAM_INT;
  CudapipeParam end = { is_whole ? CUDAPIPE_PARAM_INT : CUDAPIPE_PARAM_FLOAT, .name = param->name,
    .min = param->min, .max = param->max };
  g_auto (CudapipeValue) min = { 0 };
  g_auto (CudapipeValue) max = { 0 };

  if (g_strv_length (items) != 2 || !cudapipe_value_parse (&end, items[0], &min, NULL) ||
      !cudapipe_value_parse (&end, items[1], &max, NULL) || min.number > max.number)
    return CUDAPIPE_FAIL (error, EFFECT, "the range of %s must be [MINIMUM, MAXIMUM], two %ss",
        param->name, cudapipe_param_type_name (end.type));
  param->min = min.number;
  param->max = max.number;
  return TRUE;
}

static gboolean
parse_choices (CudapipeParam *param, GStrv items, GError **error)
{
  if (g_strv_length (items) > MAX_CHOICES)
    return CUDAPIPE_FAIL (error, EFFECT, "an enum may have at most %d choices", MAX_CHOICES);
  for (guint i = 0; items[i]; i++) {
    if (!*items[i] || items[i][strspn (items[i], G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")])
      return CUDAPIPE_FAIL (error, EFFECT,
          "the choices of %s must be letters, digits and hyphens, with commas between them",
          param->name);
    if (g_strv_contains ((const char *const *) items + i + 1, items[i]))
      return CUDAPIPE_FAIL (error, EFFECT, "%s has the choice %s twice", param->name, items[i]);
  }
  param->choices = g_strdupv (items);
  return TRUE;
}

static gboolean
take_range (CudapipeParam *param, const char **text, GError **error)
{
  gboolean is_number = cudapipe_param_has_range (param);
  g_autofree char *inside = NULL;

  *text += strspn (*text, SPACE);
  if (**text != '[' || !(is_number || param->type == CUDAPIPE_PARAM_ENUM))
    return TRUE;
  if (!take_enclosed (text, ']', &inside, error))
    return FALSE;

  g_auto (GStrv) items = g_strsplit (inside, ",", -1);
  for (guint i = 0; items[i]; i++)
    g_strstrip (items[i]);
  return is_number ? parse_bounds (param, items, error) : parse_choices (param, items, error);
}

static gboolean
parse_rest (CudapipeParam *param, const char *text, const CudapipePlace *place, GError **error)
{
  g_autofree char *fallback = NULL;

  if (!take_default (&text, &fallback, error) || !take_range (param, &text, error))
    return FALSE;
  param->doc = g_strstrip (g_strdup (text));

  if (cudapipe_param_is_file (param)) {
    param->fallback.path = fallback && *fallback ? cudapipe_place_resolve (place, fallback) : NULL;
    return TRUE;
  }
  if (!fallback)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s has no default; write //!param TYPE NAME = DEFAULT [RANGE] documentation", param->name);
  if (param->type == CUDAPIPE_PARAM_ENUM && !(param->choices && param->choices[0]))
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s has no choices; list them after the default, as [one, two]", param->name);
  return cudapipe_value_parse (param, fallback, &param->fallback, error);
}

CudapipeParam *
cudapipe_param_declare (CudapipeParamType type, const char *member, guint array_length,
    const char *text, const CudapipePlace *place, GError **error)
{
  CudapipeParam *param = g_atomic_rc_box_new0 (CudapipeParam);

  param->type = type;
  param->length = type == CUDAPIPE_PARAM_MATRIX ? CUDAPIPE_MATRIX_LENGTH
      : type == CUDAPIPE_PARAM_FLOAT2           ? 2
                                                : array_length;
  param->name = g_strdelimit (g_strdup (member), "_", '-');
  param->min = type == CUDAPIPE_PARAM_INT ? (double) G_MININT32 : -FLT_MAX;
  param->max = type == CUDAPIPE_PARAM_INT ? (double) G_MAXINT32 : FLT_MAX;
  if (!parse_rest (param, text, place, error))
    g_clear_pointer (&param, cudapipe_param_unref);
  return param;
}
