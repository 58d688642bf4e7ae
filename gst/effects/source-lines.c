/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads C++ text a line at a time, as the preprocessor sees it: comments are gone, and a backslash
 * joins two lines. */
#include "effects/source-lines.h"

#include "cuda/fail.h"

void
cudapipe_source_line_clear (CudapipeSourceLine *line)
{
  g_string_free (line->code, TRUE);
  g_string_free (line->plain, TRUE);
  g_free (line->declaration);
}

static gboolean
skip_block_comment (CudapipeSourceFile *file, CudapipeSourceLine *line, GError **error)
{
  const char *end = strstr (file->next + 2, "*/");

  if (!end)
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s:%u: this comment is never closed", file->place.origin, file->place.line);
  g_string_append_c (line->code, ' ');
  g_string_append_c (line->plain, ' ');
  for (; file->next < end + 2; file->next++) {
    if (*file->next == '\n') {
      g_string_append (line->code, line->is_directive ? "\\\n" : "\n");
      file->place.line++;
    }
  }
  return TRUE;
}

/* Doxygen's "//! text" and "//!< text" are plain comments. */
static void
skip_line_comment (CudapipeSourceFile *file, CudapipeSourceLine *line)
{
  const char *start = file->next;

  file->next += strcspn (start, "\n");
  if (start[2] != '!' || !g_ascii_isalpha (start[3]))
    return;
  line->declaration = g_strchomp (g_strndup (start + 3, file->next - start - 3));
  line->declaration_place = file->place;
}

static void
copy_literal (CudapipeSourceFile *file, CudapipeSourceLine *line)
{
  const char *start = file->next, *end = start + 1;

  for (; *end && *end != '\n' && *end != *start; end++) {
    if (*end == '\\' && end[1])
      file->place.line += *++end == '\n';
  }
  file->next = end + (*end == *start);
  g_string_append_len (line->code, start, file->next - start);
  g_string_append (line->plain, g_str_has_prefix (start, "\"C\"") ? "\"C\"" : "\"\"");
}

/* Whether the code ends within a number, where an apostrophe only groups digits. */
static gboolean
ends_in_number (const GString *code)
{
  const char *end = code->str + code->len, *start = end;

  while (start > code->str && strchr (CUDAPIPE_WORD_CHARACTERS, start[-1]))
    start--;
  return start < end && (g_ascii_isdigit (*start) || (start > code->str && start[-1] == '\''));
}

/* Copies R"NAME(...)NAME", in which inline PTX may have line ends, quotes and comments. */
static gboolean
copy_raw_string (CudapipeSourceFile *file, CudapipeSourceLine *line, GError **error)
{
  const char *start = file->next, *name = start + strlen ("R\"");
  g_autofree char *closing = g_strdup_printf (")%.*s\"", (int) strcspn (name, "(\n"), name);
  const char *end = strstr (name, closing);

  if (!end)
    return CUDAPIPE_FAIL (error, EFFECT, "%s:%u: this raw string is never closed",
        file->place.origin, file->place.line);
  for (end += strlen (closing); file->next < end; file->next++)
    file->place.line += *file->next == '\n';
  g_string_append_len (line->code, start, end - start);
  g_string_append (line->plain, "\"\"");
  return TRUE;
}

static gboolean
starts_raw_string (const char *next, const GString *code)
{
  return g_str_has_prefix (next, "R\"") && next[2 + strcspn (next + 2, "( \"\n")] == '(' &&
      !(code->len && strchr (CUDAPIPE_WORD_CHARACTERS, code->str[code->len - 1]));
}

gboolean
cudapipe_source_read_line (CudapipeSourceFile *file, CudapipeSourceLine *line, GError **error)
{
  *line = (CudapipeSourceLine){ file->place, g_string_new (NULL), g_string_new (NULL) };
  while (*file->next && *file->next != '\n') {
    const char *next = file->next;

    if (next[0] == '/' && next[1] == '/') {
      skip_line_comment (file, line);
      continue;
    }
    if (next[0] == '/' && next[1] == '*') {
      if (!skip_block_comment (file, line, error))
        return FALSE;
      continue;
    }
    line->is_directive |= *next == '#' && !line->has_code;
    line->has_code |= !g_ascii_isspace (*next);
    if (starts_raw_string (next, line->code)) {
      if (!copy_raw_string (file, line, error))
        return FALSE;
    } else if (*next == '"' || (*next == '\'' && !ends_in_number (line->code))) {
      copy_literal (file, line);
    } else if (next[0] == '\\' && next[1] == '\n') {
      g_string_append (line->code, "\\\n");
      file->next += 2;
      file->place.line++;
    } else {
      g_string_append_c (line->code, *next);
      g_string_append_c (line->plain, *next);
      file->next++;
    }
  }
  file->next += *file->next == '\n';
  file->place.line++;
  /* An empty comment keeps a stray backslash from joining the next line to this one. */
  g_string_append (line->code, g_str_has_suffix (line->code->str, "\\") ? " /**/\n" : "\n");
  return TRUE;
}

char *
cudapipe_source_take_word (const char **text)
{
  const char *start = *text + strspn (*text, CUDAPIPE_WHITE_SPACE "\\");

  *text = start + strspn (start, CUDAPIPE_WORD_CHARACTERS);
  return g_strndup (start, *text - start);
}

char *
cudapipe_source_take_directive (const CudapipeSourceLine *line, const char **rest)
{
  *rest = strchr (line->code->str, '#') + 1;
  return cudapipe_source_take_word (rest);
}

/* The X of `#ifndef X` or `#if !defined (X)`, or NULL. */
static char *
macro_that_must_be_undefined (const CudapipeSourceLine *line)
{
  g_autoptr (GRegex) condition =
      g_regex_new ("^\\s*#\\s*(?:ifndef\\s|if\\s*!\\s*defined\\b\\s*\\(?)\\s*(\\w+)\\s*\\)?\\s*$",
          G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (condition, line->plain->str, 0, &match) ? g_match_info_fetch (match, 1)
                                                                : NULL;
}

char *
cudapipe_source_find_guard (const char *text, gboolean *once)
{
  CudapipeSourceFile file = { { "" }, text };
  g_autofree char *guard = NULL;
  gboolean encloses_all = TRUE, is_defined = FALSE;
  int depth = 0;

  *once = FALSE;
  for (guint n_read = 0; *file.next;) {
    g_auto (CudapipeSourceLine) line = { 0 };
    const char *rest = "";

    if (!cudapipe_source_read_line (&file, &line, NULL))
      return NULL;
    if (!line.has_code)
      continue;
    g_autofree char *directive =
        line.is_directive ? cudapipe_source_take_directive (&line, &rest) : g_strdup ("");
    g_autofree char *word = cudapipe_source_take_word (&rest);

    *once |= g_str_equal (directive, "pragma") && g_str_equal (word, "once");
    if (n_read++ == 0)
      guard = macro_that_must_be_undefined (&line);
    else if (depth == 0 || (depth == 1 && g_str_has_prefix (directive, "el")))
      encloses_all = FALSE;
    if (depth == 1 && g_strcmp0 (word, guard) == 0)
      is_defined = g_str_equal (directive, "define") || (is_defined && *directive != 'u');
    depth += g_str_has_prefix (directive, "if") - g_str_equal (directive, "endif");
  }
  return encloses_all && is_defined && depth == 0 ? g_steal_pointer (&guard) : NULL;
}
