/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns preprocessed CUDA C++ into host C++, by replacing the tokens that no macro can handle. */
#include "rewrite.h"

#include "prelude/abi.h"

#include <glib.h>
#include <string.h>

#define EXPORTED "__attribute__ ((visibility (\"default\"), externally_visible))"

typedef struct {
  const char *start;
  int length;
  /* What to write in its place, or NULL. */
  char *replacement;
} Token;

/* The list ends with an empty token, which stops every search. */
static gboolean
is_end (const Token *token)
{
  return token->length == 0;
}

static gboolean
is (const Token *token, const char *text)
{
  return token->start[0] == text[0] && strncmp (token->start, text, token->length) == 0 &&
      text[token->length] == '\0';
}

static gboolean
is_any_of (const Token *token, const char *characters)
{
  return token->length == 1 && strchr (characters, token->start[0]);
}

static void G_GNUC_PRINTF (2, 3) replace (Token *token, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_free (token->replacement);
  token->replacement = g_strdup_vprintf (format, arguments);
  va_end (arguments);
}

static void
erase (Token *token)
{
  replace (token, "%*s", token->length, "");
}

static gboolean
is_word_character (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c & 0x80;
}

static const char *
find_token_end (const char *start)
{
  const char *end = start + 1;

  if (*start == '"' || *start == '\'') {
    for (; *end && *end != '\n' && *end != *start; end++)
      end += end[0] == '\\' && end[1];
    return end + (*end == *start);
  }
  if (is_word_character (*start))
    while (is_word_character (*end) || (g_ascii_isdigit (*start) && *end == '\''))
      end++;
  return end;
}

static GArray *
split (const char *text)
{
  GArray *tokens = g_array_new (FALSE, FALSE, sizeof (Token));

  while (*text) {
    if (g_ascii_isspace (*text)) {
      text++;
    } else if (*text == '#') {
      text += strcspn (text, "\n");
    } else {
      Token token = { text, find_token_end (text) - text };
      g_array_append_val (tokens, token);
      text += token.length;
    }
  }
  Token end = { text, 0 };
  return g_array_append_val (tokens, end);
}

static Token *
find_closing (Token *token)
{
  for (int depth = 0; !is_end (token); token++) {
    depth += is_any_of (token, "([{") - is_any_of (token, ")]}");
    if (depth == 0)
      break;
  }
  return token;
}

/* The first of these characters that is not within an attribute or template arguments. */
static Token *
find_in_declaration (Token *token, const char *characters)
{
  for (int angles = 0; !is_end (token); token++) {
    if (is (token, "__attribute__") || is (token, "__launch_bounds__") || is (token, "alignas"))
      token = find_closing (token + 1);
    else if (is (token, "operator") || (angles <= 0 && is_any_of (token, characters)))
      break;
    angles += is (token, "<") - is (token, ">");
    if (is_end (token))
      break;
  }
  return token;
}

/* Looks from the start of the declaration to the token's next bracket or semicolon. */
static Token *
find_specifier (Token *first, Token *token, const char *word)
{
  Token *end = find_in_declaration (token, "([{;=");

  while (token > first && !is_any_of (token - 1, ";{}"))
    token--;
  for (; token < end; token++)
    if (is (token, word))
      return token;
  return NULL;
}

/* Erases __launch_bounds__ (...), and returns the arguments. */
static char *
take_launch_bounds (Token *keyword)
{
  GString *arguments = g_string_new (NULL);
  Token *end = find_closing (keyword + 1);

  for (Token *token = keyword; token <= end; token++) {
    if (token > keyword + 1 && token < end)
      g_string_append_printf (arguments, "%.*s%s", token->length, token->start,
          token->start + token->length == token[1].start ? "" : " ");
    erase (token);
  }
  return g_string_free (arguments, FALSE);
}

/* Exports the kernel, and after its body describes its parameters for the driver. */
static void
rewrite_kernel (Token *first, Token *keyword)
{
  Token *bounds_keyword = find_specifier (first, keyword, "__launch_bounds__");
  g_autofree char *bounds = bounds_keyword ? take_launch_bounds (bounds_keyword) : g_strdup ("");
  Token *parameters = find_in_declaration (keyword, "(");
  Token *body = find_in_declaration (find_closing (parameters), "{;");

  erase (keyword);
  if (!is (body, "{") || find_specifier (first, keyword, "template"))
    return;

  g_autofree char *name = g_strndup (parameters[-1].start, parameters[-1].length);
  replace (keyword, EXPORTED);
  replace (find_closing (body),
      "} extern \"C\" " EXPORTED " const EmuKernel " EMU_KERNEL_PREFIX "%s = "
      "::__emulator::describe<decltype (&%s), &%s> (%s);",
      name, name, name, bounds);
}

/* Passes the parameter by reference. By value, it would be copied for every thread. */
static void
rewrite_grid_constant (Token *keyword)
{
  Token *name = find_in_declaration (keyword, ",)") - 1;

  erase (keyword);
  if (name > keyword)
    replace (name, "&%.*s", name->length, name->start);
}

/* One host thread runs a whole block, so its thread-local storage serves as shared memory. */
static void
rewrite_shared (Token *first, Token *keyword)
{
  Token *external = find_specifier (first, keyword, "extern");
  Token *bracket = find_in_declaration (keyword, "[;");
  Token *end = find_in_declaration (bracket, ";");

  replace (keyword, "thread_local");
  if (!external || !is (bracket, "[") || !is (bracket + 1, "]"))
    return;
  replace (external, "static");
  replace (bracket - 1, "(*const %.*s)", bracket[-1].length, bracket[-1].start);
  erase (bracket);
  erase (bracket + 1);
  replace (end, " = ::__emulator::DynamicShared ();");
}

/* Variables are exported for cuModuleGetGlobal. Functions are not, so that unused ones go. */
static void
rewrite_device (Token *first, Token *keyword)
{
  Token *end = find_in_declaration (keyword, "([{;=");

  if (is_any_of (end, "[{;=") && keyword > first && !is (keyword - 1, "]") &&
      !find_specifier (first, keyword, "static") && !find_specifier (first, keyword, "constexpr") &&
      !find_specifier (first, keyword, "__shared__"))
    replace (keyword, EXPORTED);
  else
    erase (keyword);
}

char *
emu_rewrite (const char *preprocessed)
{
  g_autoptr (GArray) tokens = split (preprocessed);
  Token *first = &g_array_index (tokens, Token, 0);

  for (Token *token = first; !is_end (token); token++) {
    if (is (token, "__global__"))
      rewrite_kernel (first, token);
    else if (is (token, "__grid_constant__"))
      rewrite_grid_constant (token);
    else if (is (token, "__shared__"))
      rewrite_shared (first, token);
    else if (is (token, "__device__"))
      rewrite_device (first, token);
  }

  GString *result = g_string_new (NULL);
  const char *copied = preprocessed;
  for (Token *token = first; token < first + tokens->len; token++) {
    g_autofree char *replacement = token->replacement;

    if (replacement && !is_end (token)) {
      g_string_append_len (result, copied, token->start - copied);
      g_string_append (result, replacement);
      copied = token->start + token->length;
    }
  }
  return g_string_free (g_string_append (result, copied), FALSE);
}
