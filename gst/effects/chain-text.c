/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splits the text of the effects property into effects, and their settings into names and values.
 */
#include "effects/chain-text.h"

#include "cuda/fail.h"

#define SPACE " \t\r\n"

static void
free_step (gpointer data)
{
  CudapipeStepText *step = data;

  g_free (step->effect);
  g_ptr_array_unref (step->keys);
  g_ptr_array_unref (step->values);
  g_free (step);
}

static char *
take_until (const char **text, const char *delimiters)
{
  const char *start = *text;

  *text += strcspn (start, delimiters);
  return g_strstrip (g_strndup (start, *text - start));
}

static char *
take_name (const char **text)
{
  g_autofree char *raw = take_until (text, "=,;");
  return g_utf8_make_valid (raw, -1);
}

/* A backslash protects the quote or another backslash. NULL if the quote is never closed. */
static char *
take_quoted (const char **text)
{
  g_autoptr (GString) value = g_string_new (NULL);
  char quote = **text;

  for (const char *c = *text + 1; *c; c++) {
    if (*c == quote) {
      *text = c + 1;
      return g_strdup (value->str);
    }
    c += *c == '\\' && (c[1] == quote || c[1] == '\\');
    g_string_append_c (value, *c);
  }
  return NULL;
}

static char *
take_bracketed (const char **text)
{
  const char *start = *text, *end = strchr (start, '>');

  if (!end)
    return NULL;
  *text = end + 1;
  return g_strndup (start, *text - start);
}

/* Quotes and brackets count only at the start, so that a file may be called it's.cube. */
static char *
take_value (const char **text)
{
  if (**text == '"' || **text == '\'')
    return take_quoted (text);
  return **text == '<' ? take_bracketed (text) : take_until (text, ",;");
}

static gboolean
take_setting (const char **text, CudapipeStepText *step, GError **error)
{
  g_autofree char *key = take_name (text);

  if (**text != '=')
    return !*key ||
        CUDAPIPE_FAIL (error, EFFECT,
            "%s: \"%s\" is not NAME=VALUE. Effects have semicolons between them, and a value that "
            "holds a comma needs quotes.",
            step->effect, key);

  *text += 1 + strspn (*text + 1, SPACE);
  char opening = **text;
  g_autofree char *value = take_value (text);
  if (!value)
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s: the %c after %s= is never closed", step->effect, opening, key);
  *text += strspn (*text, SPACE);
  if (!strchr (",;", **text))
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s: a comma or a semicolon must follow the value of %s", step->effect, key);

  g_ptr_array_add (step->keys, g_steal_pointer (&key));
  g_ptr_array_add (step->values, g_steal_pointer (&value));
  return TRUE;
}

static gboolean
take_step (const char **text, GPtrArray *steps, GError **error)
{
  CudapipeStepText *step = g_new (CudapipeStepText, 1);

  *step = (CudapipeStepText){ take_name (text), g_ptr_array_new_with_free_func (g_free),
    g_ptr_array_new_with_free_func (g_free) };
  g_ptr_array_add (steps, step);
  if (**text == '=')
    return CUDAPIPE_FAIL (error, EFFECT,
        "\"%s=\" is where an effect's name should be; write \"EFFECT, NAME=VALUE; EFFECT\"",
        step->effect);
  while (**text == ',') {
    ++*text;
    if (!take_setting (text, step, error))
      return FALSE;
  }
  return TRUE;
}

GPtrArray *
cudapipe_chain_text_split (const char *text, GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func (free_step);

  if (strlen (text) > CUDAPIPE_MAX_CHAIN_TEXT_SIZE) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT,
        "the chain's text is longer than the limit of %d bytes", CUDAPIPE_MAX_CHAIN_TEXT_SIZE);
    return NULL;
  }
  for (text += strspn (text, SPACE ";"); *text; text += strspn (text, SPACE ";")) {
    if (!take_step (&text, steps, error))
      return NULL;
  }
  return g_steal_pointer (&steps);
}

char *
cudapipe_step_text_take (CudapipeStepText *step, const char *key)
{
  guint index;

  if (!g_ptr_array_find_with_equal_func (step->keys, key, g_str_equal, &index))
    return NULL;
  g_ptr_array_remove_index (step->keys, index);
  return g_ptr_array_steal_index (step->values, index);
}
