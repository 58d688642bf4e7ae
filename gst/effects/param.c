/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a parameter's value from text, writes it as text, and packs it for a kernel. */
#include "effects/param.h"

#include "cuda/fail.h"
#include "effects/user-file.h"

#include <float.h>
#include <math.h>

static void
clear_param (gpointer data)
{
  CudapipeParam *param = data;

  g_free (param->name);
  g_free (param->doc);
  g_strfreev (param->choices);
  cudapipe_value_clear (&param->fallback);
}

CudapipeParam *
cudapipe_param_ref (CudapipeParam *param)
{
  return g_atomic_rc_box_acquire (param);
}

void
cudapipe_param_unref (CudapipeParam *param)
{
  if (param)
    g_atomic_rc_box_release_full (param, clear_param);
}

const char *
cudapipe_param_type_name (CudapipeParamType type)
{
  static const char *const names[] = { "float", "float2", "int", "bool", "color", "enum", "matrix",
    "image", "lut" };
  return names[type];
}

gboolean
cudapipe_param_is_file (const CudapipeParam *param)
{
  return param->type == CUDAPIPE_PARAM_IMAGE || param->type == CUDAPIPE_PARAM_LUT;
}

gboolean
cudapipe_param_has_range (const CudapipeParam *param)
{
  return param->type == CUDAPIPE_PARAM_FLOAT || param->type == CUDAPIPE_PARAM_FLOAT2 ||
      param->type == CUDAPIPE_PARAM_INT;
}

/* The shortest text, from six digits up, that reads back as the same float. */
static char *
format_float (double number)
{
  static const char *const formats[] = { "%.6g", "%.7g", "%.8g", "%.9g" };
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_ascii_formatd (text, sizeof text, formats[i], number);
    if ((float) g_ascii_strtod (text, NULL) == (float) number)
      break;
  }
  return g_strdup (text);
}

static char *
format_number (const CudapipeParam *param, double number)
{
  return param->type == CUDAPIPE_PARAM_INT ? g_strdup_printf ("%d", (int) number)
                                           : format_float (number);
}

static char *
describe_numbers (const CudapipeParam *param)
{
  const char *kind = param->type == CUDAPIPE_PARAM_INT ? "whole number" : "number";
  g_autofree char *min = format_number (param, param->min);
  g_autofree char *max = format_number (param, param->max);
  g_autofree char *range = param->min == -FLT_MAX && param->max == FLT_MAX
      ? g_strdup ("")
      : g_strdup_printf (" from %s to %s", min, max);

  if (param->length == 0)
    return g_strdup_printf ("a %s%s", kind, range);
  return g_strdup_printf (
      "%u %s%s%s in <>", param->length, kind, param->length > 1 ? "s" : "", range);
}

char *
cudapipe_param_describe (const CudapipeParam *param)
{
  g_autofree char *choices = param->choices ? g_strjoinv (", ", param->choices) : NULL;

  if (cudapipe_param_has_range (param))
    return describe_numbers (param);
  switch (param->type) {
    case CUDAPIPE_PARAM_BOOL:
      return g_strdup ("true or false");
    case CUDAPIPE_PARAM_COLOR:
      return g_strdup ("a colour, as 0xAARRGGBB or #RRGGBB");
    case CUDAPIPE_PARAM_ENUM:
      return g_strdup_printf ("one of %s", choices);
    case CUDAPIPE_PARAM_MATRIX:
      return g_strdup ("nine numbers in <>, row by row");
    case CUDAPIPE_PARAM_IMAGE:
      return g_strdup ("a PNG or PFM file");
    default:
      return g_strdup ("a .cube file");
  }
}

/* Returns the end of a number that is in range, or NULL. A float may have C's suffix, since kernels
 * are full of it. */
static const char *
scan_number (const CudapipeParam *param, const char *text, double *number)
{
  gboolean is_whole = param->type == CUDAPIPE_PARAM_INT;
  char *end;

  *number = g_ascii_strtod (text, &end);
  if (end == text || (is_whole && *number != floor (*number)))
    return NULL;
  if (!is_whole) {
    *number = (float) *number;
    end += *end == 'f';
  }
  return *number >= param->min && *number <= param->max ? end : NULL;
}

static gboolean
parse_bool (const char *text, double *number)
{
  static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

  for (guint i = 0; i < G_N_ELEMENTS (words); i++) {
    *number = i % 2;
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
parse_color (const char *text, double *number)
{
  gboolean opaque = text[0] == '#';

  if (!opaque && g_ascii_strncasecmp (text, "0x", 2) != 0)
    return FALSE;

  const char *digits = text + (opaque ? 1 : 2);
  gsize length = opaque ? 6 : 8;
  if (strlen (digits) != length || strspn (digits, "0123456789abcdefABCDEF") != length)
    return FALSE;
  *number = g_ascii_strtoull (digits, NULL, 16) | (opaque ? 0xff000000 : 0);
  return TRUE;
}

static gboolean
parse_choice (GStrv choices, const char *text, double *number)
{
  for (guint i = 0; choices[i]; i++) {
    *number = i;
    if (g_str_equal (text, choices[i]))
      return TRUE;
  }
  return FALSE;
}

static gboolean
parse_array (const CudapipeParam *param, const char *text, CudapipeValue *value)
{
  double *numbers = cudapipe_value_make_numbers (value, param->length);

  if (*text++ != '<')
    return FALSE;
  for (guint i = 0; i < param->length; i++) {
    text = scan_number (param, text, &numbers[i]);
    if (!text || !strchr (" \t\r\n,>", *text))
      return FALSE;
    text += strspn (text, " \t\r\n");
    text += *text == ',';
  }
  return g_str_equal (text, ">");
}

static gboolean
parse_typed (const CudapipeParam *param, const char *text, CudapipeValue *value)
{
  double *number = &value->number;

  if (param->length > 0)
    return parse_array (param, text, value);
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
    case CUDAPIPE_PARAM_INT:
      text = scan_number (param, text, number);
      return text && *text == '\0';
    case CUDAPIPE_PARAM_BOOL:
      return parse_bool (text, number);
    case CUDAPIPE_PARAM_COLOR:
      return parse_color (text, number);
    case CUDAPIPE_PARAM_ENUM:
      return parse_choice (param->choices, text, number);
    default:
      value->path = *text ? g_strdup (text) : NULL;
      return TRUE;
  }
}

gboolean
cudapipe_value_parse (
    const CudapipeParam *param, const char *text, CudapipeValue *value, GError **error)
{
  cudapipe_value_clear (value);
  if (parse_typed (param, text, value))
    return TRUE;

  g_autofree char *valid = cudapipe_param_describe (param);
  g_autofree char *shown = g_utf8_make_valid (text, MIN (strlen (text), 200));
  return CUDAPIPE_FAIL (error, EFFECT, "%s must be %s, not \"%s\"", param->name, valid, shown);
}

gboolean
cudapipe_value_load (const CudapipeParam *param, CudapipeValue *value, GError **error)
{
  if (!value->path || value->table)
    return TRUE;

  g_autofree char *stamp = cudapipe_file_stamp (value->path);
  value->table = param->type == CUDAPIPE_PARAM_IMAGE
      ? cudapipe_table_load_image (value->path, error)
      : cudapipe_table_load_cube (value->path, error);
  if (value->table)
    value->table->stamp = g_steal_pointer (&stamp);
  return value->table != NULL;
}

static char *
format_array (const CudapipeParam *param, const double *numbers)
{
  GString *text = g_string_new ("<");

  for (guint i = 0; i < param->length; i++) {
    g_autofree char *number = format_number (param, numbers[i]);
    g_string_append_printf (text, "%s%c", number, i + 1 < param->length ? ',' : '>');
  }
  return g_string_free (text, FALSE);
}

char *
cudapipe_value_format (const CudapipeParam *param, const CudapipeValue *value)
{
  double number = value->number;

  if (param->length > 0)
    return format_array (param, cudapipe_value_get_numbers (value));
  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
    case CUDAPIPE_PARAM_INT:
      return format_number (param, number);
    case CUDAPIPE_PARAM_BOOL:
      return g_strdup (number ? "true" : "false");
    case CUDAPIPE_PARAM_COLOR:
      return g_strdup_printf ("0x%08x", (guint) number);
    case CUDAPIPE_PARAM_ENUM:
      return g_strdup (param->choices[(guint) number]);
    default:
      return g_strdup (value->path ? value->path : "");
  }
}

static void
pack_floats (const double *numbers, int count, guint8 *member)
{
  for (int i = 0; i < count; i++)
    memcpy (member + i * sizeof (float), &(float){ numbers[i] }, sizeof (float));
}

static void
pack_color (guint32 argb, guint8 *member)
{
  double rgba[] = { (argb >> 16 & 255) / 255.0, (argb >> 8 & 255) / 255.0, (argb & 255) / 255.0,
    (argb >> 24) / 255.0 };
  pack_floats (rgba, 4, member);
}

void
cudapipe_value_pack (const CudapipeParam *param, const CudapipeValue *value, guint8 *member)
{
  const double *numbers = cudapipe_value_get_numbers (value);
  guint count = MAX (param->length, 1);

  switch (param->type) {
    case CUDAPIPE_PARAM_FLOAT:
    case CUDAPIPE_PARAM_FLOAT2:
    case CUDAPIPE_PARAM_MATRIX:
      pack_floats (numbers, count, member);
      break;
    case CUDAPIPE_PARAM_INT:
    case CUDAPIPE_PARAM_ENUM:
      for (guint i = 0; i < count; i++)
        memcpy (member + i * sizeof (gint32), &(gint32){ numbers[i] }, sizeof (gint32));
      break;
    case CUDAPIPE_PARAM_BOOL:
      *member = value->number != 0;
      break;
    case CUDAPIPE_PARAM_COLOR:
      pack_color (value->number, member);
      break;
    default:
      break;
  }
}

void
cudapipe_value_copy (CudapipeValue *to, const CudapipeValue *from)
{
  CudapipeValue old = *to;

  *to = *from;
  to->numbers = from->numbers ? g_array_copy (from->numbers) : NULL;
  to->path = g_strdup (from->path);
  to->table = from->table ? cudapipe_table_ref (from->table) : NULL;
  cudapipe_value_clear (&old);
}

void
cudapipe_value_clear (CudapipeValue *value)
{
  g_clear_pointer (&value->numbers, g_array_unref);
  g_clear_pointer (&value->path, g_free);
  g_clear_pointer (&value->table, cudapipe_table_unref);
}

double *
cudapipe_value_make_numbers (CudapipeValue *value, guint length)
{
  value->numbers = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (double)), length);
  return cudapipe_value_get_numbers (value);
}

double *
cudapipe_value_get_numbers (const CudapipeValue *value)
{
  return value->numbers ? &g_array_index (value->numbers, double, 0) : (double *) &value->number;
}
