/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints results, and collects them from every process for the JSON file. */
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static FILE *records; /* one JSON object a line, shared with the processes that run rows */
static const char *current_row = "";
static gboolean is_quiet;

void
report_open (void)
{
  records = tmpfile ();
  if (!records)
    g_error ("Cannot make a temporary file");
}

static void
append_string (GString *json, const char *key, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  g_string_append_printf (json, "%s\"%s\": \"", json->len ? ", " : "", key);
  for (const char *c = valid; *c; c++) {
    if (*c == '"' || *c == '\\' || (guchar) *c < ' ')
      g_string_append_printf (json, "\\u%04x", *c);
    else
      g_string_append_c (json, *c);
  }
  g_string_append_c (json, '"');
}

static void
append_number (GString *json, const char *key, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (json, ", \"%s\": %s", key,
      isfinite (value) ? g_ascii_formatd (text, sizeof text, "%.6g", value) : "null");
}

static GString *
begin_record (const char *row, const char *kind, const char *what)
{
  GString *json = g_string_new (NULL);

  append_string (json, "row", row);
  append_string (json, "kind", kind);
  append_string (json, "what", what);
  return json;
}

static void
end_record (GString *json)
{
  fprintf (records, "{%s}\n", json->str);
  fflush (records);
  g_string_free (json, TRUE);
}

static char *
format_value (double value)
{
  if (!isfinite (value))
    return g_strdup ("not measured");
  if (value >= 100 || value == floor (value))
    return g_strdup_printf ("%.0f", value);
  return g_strdup_printf ("%.3g", value);
}

void
report_begin_row (const char *name, const char *about)
{
  current_row = name;
  g_print ("%s: %s\n", name, about);
  end_record (begin_record (name, "row", about));
}

void
report_set_quiet (gboolean quiet)
{
  is_quiet = quiet;
}

void
report_figure (const char *who, const char *what, double value, const char *unit)
{
  report_with_spread (who, what, value, NAN, unit);
}

void
report_with_spread (
    const char *who, const char *what, double value, double spread, const char *unit)
{
  GString *json = begin_record (current_row, "figure", what);
  gboolean has_spread = isfinite (value) && isfinite (spread);
  g_autofree char *text = format_value (value), *spread_text = format_value (spread);

  if (!is_quiet)
    g_print ("  %s %s: %s%s%s %s\n", who, what, text, has_spread ? " +- " : "",
        has_spread ? spread_text : "", isfinite (value) ? unit : "");
  append_string (json, "who", who);
  append_number (json, "value", value);
  append_number (json, "spread", has_spread ? spread : NAN);
  append_string (json, "unit", unit);
  end_record (json);
}

void
report_target (const char *what, double value, Bound bound, double target)
{
  GString *json = begin_record (current_row, "target", what);
  const char *relation = bound == AT_LEAST ? "at least" : "at most";
  gboolean met = bound == AT_LEAST ? value >= target : value <= target;
  const char *outcome = !isfinite (value) ? "unknown" : met ? "met" : "missed";
  g_autofree char *text = format_value (value);

  g_print ("  [%s] %s: %s (%s %g)\n", outcome, what, text, relation, target);
  append_number (json, "value", value);
  append_string (json, "bound", relation);
  append_number (json, "target", target);
  append_string (json, "outcome", outcome);
  end_record (json);
}

void
report_note (const char *what, const char *format, ...)
{
  GString *json = begin_record (current_row, "note", what);
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (!is_quiet)
    g_print ("  %s: %s\n", what, text);
  append_string (json, "text", text);
  end_record (json);
}

void
report_failure (const char *row, const char *cause)
{
  g_print ("  [FAILED] %s: %s\n", row, cause);
  end_record (begin_record (row, "failure", cause));
}

void
fail_row (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  report_failure (current_row, cause);
  _exit (EXIT_FAILURE);
}

void
report_fault (const char *elements, gboolean stock, char *fault)
{
  if (fault && !stock)
    fail_row ("wrong pixels from %s: %s", elements, fault);
  if (fault)
    report_note ("stock's pixels are wrong", "%s: %s", elements, fault);
  g_free (fault);
}

gboolean
report_save (const char *path, GError **error)
{
  g_autoptr (GString) json = g_string_new ("[");
  g_autofree char *line = NULL;
  size_t room = 0;

  rewind (records);
  while (getline (&line, &room, records) > 0)
    g_string_append_printf (json, "%s\n%s", json->len > 1 ? "," : "", g_strchomp (line));
  g_string_append (json, "\n]\n");
  return g_file_set_contents (path, json->str, -1, error);
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  double first = *(const double *) a, second = *(const double *) b;
  return (first > second) - (first < second);
}

double
percentile (GArray *values, double percent)
{
  if (values->len == 0)
    return NAN;
  g_array_sort (values, compare_doubles);
  return g_array_index (values, double, (guint) ceil (percent / 100 * values->len) - 1);
}

double
spread_of (GArray *values)
{
  return values->len < 2 ? NAN : (percentile (values, 90) - percentile (values, 10)) / 2;
}
