/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers questions about a kernel's C++ from its tokens, without a compiler. Macros are not
 * expanded, so each answer errs on the side that is safe for its caller. */
#include "effects/code-survey.h"

#include "effects/source-lines.h"

#define MAX_CUDA_NAMES 512

/* The global functions that CUDA has. A name that matches and is not one only costs time. */
#define VECTOR_TYPE "(u?(char|short|int|long|longlong)|float|double)[1-4]"
#define CUDA_FUNCTION \
  "^(__(?!\\w*__$)[a-z]\\w*|make_" VECTOR_TYPE "|u?(ll)?(min|max)|l?l?abs|mem(cpy|set)|printf|" \
  "clock(64)?|atomic(Add|Sub|Exch|Min|Max|Inc|Dec|CAS|And|Or|Xor)(_block|_system)?|" \
  "is(nan|inf|finite)|signbit|(a?(sin|cos|tan)h?|atan2|(sin|cos|sincos)pi|sincos|r?(sqrt|cbrt)|" \
  "exp(2|10|m1)?|log(2|10|1p|b)?|ilogb|pow|r?hypot|r?norm([34]d)?|normcdf(inv)?|erfc?(inv)?|" \
  "erfcx|[lt]gamma|floor|ceil|trunc|l?l?(round|rint)|nearbyint|f(abs|min|max|mod|dim|ma|divide)|" \
  "remainder|remquo|copysign|nextafter|nan|ldexp|frexp|modf|scalbl?n|[jy][01n]|" \
  "cyl_bessel_i[01])f?)$"

/* A place in a list of tokens, which ends with NULL. */
typedef char **Token;

/* Splits code into words and single marks. The list and their texts are one block, for g_free. */
static char **
split (const char *code)
{
  gsize most = strlen (code) + 1;
  char **tokens = g_malloc (most * (sizeof *tokens + 2));
  char *text = (char *) (tokens + most);
  Token next = tokens;

  while (*(code += strspn (code, CUDAPIPE_WHITE_SPACE))) {
    gsize length = MAX (strspn (code, CUDAPIPE_WORD_CHARACTERS), 1);

    *next++ = memcpy (text, code, length);
    text[length] = '\0';
    text += length + 1;
    code += length;
  }
  *next = NULL;
  return tokens;
}

/* Whether the token is one of `words`, which are separated by spaces. */
static gboolean
is_one_of (Token token, const char *words)
{
  gsize length = *token ? strlen (*token) : 0;

  for (const char *found = words; length && (found = strstr (found, *token)); found++) {
    if ((found == words || found[-1] == ' ') && (!found[length] || found[length] == ' '))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_name (Token token)
{
  return *token && (g_ascii_isalpha (**token) || **token == '_');
}

/* The token after the bracket that closes this one. */
static Token
skip_brackets (Token token)
{
  int depth = 0;

  do
    depth += is_one_of (token, "( [ {") - is_one_of (token, ") ] }");
  while (*token && *++token && depth > 0);
  return token;
}

/* The first of these marks that is not within an attribute or a template's arguments. */
static Token
find_mark (Token token, const char *marks)
{
  for (int angles = 0; *token;) {
    if (is_one_of (token, "; { operator") || (angles <= 0 && is_one_of (token, marks)))
      break;
    angles += is_one_of (token, "<") - is_one_of (token, ">");
    if (is_one_of (token, "__attribute__ __launch_bounds__ __align__ alignas decltype"))
      token = skip_brackets (token + 1);
    else
      token++;
  }
  return token;
}

static gboolean
has_word (Token token, Token end, const char *words)
{
  while (token < end && !is_one_of (token, words))
    token++;
  return token < end;
}

/* Tells `f (float x);` and `f (float x) {` from `n (0);` and `(*pointer) (float x);`. */
static gboolean
opens_parameters (Token bracket)
{
  Token after = skip_brackets (bracket);

  if (!is_one_of (bracket, "(") || is_one_of (bracket + 1, "* &"))
    return FALSE;
  if (!is_one_of (after, "; ,"))
    return TRUE;
  return is_one_of (after, ";") &&
      (is_one_of (bracket + 1, ") void bool int unsigned float double float2 float3 float4") ||
          (is_name (bracket + 1) && is_name (bracket + 2)));
}

static gboolean
declares_function (Token start)
{
  Token mark = find_mark (start, "( [ =");

  while (is_one_of (mark, "[") && is_one_of (mark + 1, "["))
    mark = find_mark (skip_brackets (mark), "( [ =");
  return is_one_of (mark, "operator") ||
      (opens_parameters (mark) && (mark > start + 1 || !is_one_of (skip_brackets (mark), ";")));
}

/* Whether the declaration is of something that no kernel can write. A pointer to constants can
 * itself be written. */
static gboolean
declares_constant (Token start)
{
  Token end = find_mark (start, "( [ =");
  Token outermost = end;

  while (outermost > start && !is_one_of (outermost - 1, "* >"))
    outermost--;
  return has_word (start, end, "constexpr __constant__ __shared__") ||
      has_word (has_word (start, end, "*") ? outermost : start, end, "const");
}

/* The token after this declaration's semicolon, or after its body if it is a function. */
static Token
skip_declaration (Token token, gboolean is_function)
{
  while (*token && !is_one_of (token, ";")) {
    if (is_function && is_one_of (token, "{"))
      return skip_brackets (token);
    token = is_one_of (token, "( [ {") ? skip_brackets (token) : token + 1;
  }
  return token + (*token != NULL);
}

/* `struct S { ... };` and `struct S;`, but not `struct S { ... } s;` or `struct S s;`. */
static gboolean
declares_only_a_type (Token start)
{
  Token mark = find_mark (start, "( [ =");

  if (has_word (start, mark, "typedef using static_assert namespace"))
    return TRUE;
  if (is_one_of (mark, "{"))
    return has_word (start, mark, "struct class union enum") &&
        is_one_of (skip_brackets (mark), ";");
  return mark >= start + 2 && is_one_of (mark - 2, "struct class union");
}

/* The token after `namespace NAME {` or `extern "C" {`, or NULL if this is neither. */
static Token
enter_scope (Token start)
{
  Token mark = find_mark (start, "( [ =");

  if (is_one_of (mark, "{") &&
      (has_word (start, mark, "namespace") || (mark > start && is_one_of (mark - 1, "\""))))
    return mark + 1;
  return NULL;
}

/* The token after a macro's call that has no semicolon, as in `OPERATORS (float2) int n;`, or NULL
 * if this is not one. What follows it is a declaration of its own. */
static Token
skip_macro_call (Token start)
{
  if (!is_name (start) || !is_one_of (start + 1, "(") || is_one_of (start, "decltype if for while"))
    return NULL;
  Token after = skip_brackets (start + 1);
  return is_name (after) ? after : NULL;
}

static gboolean
has_variables (GStrv tokens)
{
  int depth = 0;

  for (Token token = tokens; *token; token++) {
    depth += is_one_of (token, "{") - is_one_of (token, "}");
    if (is_one_of (token, "mutable") && !(token > tokens && is_one_of (token - 1, ")")))
      return TRUE;
    if (depth > 0 && is_one_of (token, "static")) {
      Token start = token;
      while (start > tokens && is_name (start - 1))
        start--;
      if (!declares_function (start) && !declares_constant (start))
        return TRUE;
    }
  }
  /* The branches of an #if have opened more than they close, so the scopes are unknown. */
  if (depth != 0)
    return TRUE;

  for (Token token = tokens; *token;) {
    Token inside = is_one_of (token, "} ;") ? token + 1 : skip_macro_call (token);

    inside = inside ? inside : enter_scope (token);
    /* A macro's body may be a block, or a loop around one. */
    gboolean is_function = !inside && (is_one_of (token, "{ do") || declares_function (token));

    if (!inside && !is_function && !declares_only_a_type (token) && !declares_constant (token))
      return TRUE;
    token = inside ? inside : skip_declaration (token, is_function);
  }
  return FALSE;
}

static gpointer
compile_pattern (gpointer unused)
{
  return g_regex_new (CUDA_FUNCTION, G_REGEX_RAW, 0, NULL);
}

static void
add_if_cuda_name (CudapipeCodeSurvey *survey, const char *name)
{
  static GOnce once = G_ONCE_INIT;

  if (survey->cuda_names->len < MAX_CUDA_NAMES &&
      g_regex_match (g_once (&once, compile_pattern, NULL), name, 0, NULL) &&
      !g_ptr_array_find_with_equal_func (survey->cuda_names, name, g_str_equal, NULL))
    g_ptr_array_add (survey->cuda_names, g_strdup (name));
}

/* Adds the makers of all vector types, since `make_##type` in a macro may become any of them. */
static void
add_vector_makers (CudapipeCodeSurvey *survey)
{
  static const char *const types[] = { "char", "uchar", "short", "ushort", "int", "uint", "long",
    "ulong", "longlong", "ulonglong", "float", "double" };

  for (guint i = 0; i < 4 * G_N_ELEMENTS (types); i++) {
    g_autofree char *name = g_strdup_printf ("make_%s%u", types[i / 4], i % 4 + 1);
    add_if_cuda_name (survey, name);
  }
}

/* Whether this name may be the one that a function is declared with: it follows a type, or it is a
 * whole argument of what may be a macro. Within a function's body, neither is. */
static gboolean
may_be_declared (Token first, Token name, int depth)
{
  if (name == first)
    return !name[1];
  if (is_one_of (name + 1, "("))
    return is_name (name - 1) ? !is_one_of (name - 1, "return else")
                              : depth == 0 && is_one_of (name - 1, "> * & ) :");
  return depth == 0 && is_one_of (name - 1, "( ,") && is_one_of (name + 1, ", )");
}

static void
find_cuda_names (CudapipeCodeSurvey *survey, GStrv tokens)
{
  int depth = 0; /* in braces other than those of namespaces */

  for (Token token = tokens; *token; token++) {
    if (is_one_of (token, "{")) {
      gboolean opens_namespace = (token > tokens && is_one_of (token - 1, "namespace \"")) ||
          (token > tokens + 1 && is_one_of (token - 2, "namespace"));
      depth += depth > 0 || !opens_namespace;
    } else if (is_one_of (token, "}")) {
      depth -= depth > 0;
    } else if (g_str_has_prefix (*token, "make_") && is_one_of (token + 1, "#")) {
      add_vector_makers (survey);
    } else if (is_name (token) && may_be_declared (tokens, token, depth)) {
      add_if_cuda_name (survey, *token);
    }
  }
}

void
cudapipe_code_survey (CudapipeCodeSurvey *survey, const char *code)
{
  g_autofree char **tokens = split (code);

  survey->has_variables |= has_variables (tokens);
  find_cuda_names (survey, tokens);
}

void
cudapipe_code_survey_macro (CudapipeCodeSurvey *survey, const char *body)
{
  g_autofree char **tokens = split (body);

  /* Anything less than a statement is seen where the macro is used. */
  if (strchr (body, ';') || g_strv_contains ((const char *const *) tokens, "static"))
    survey->has_variables |= has_variables (tokens);
  find_cuda_names (survey, tokens);
}

gboolean
cudapipe_code_uses_outside (
    const char *code, const char *const *functions, const char *const *names)
{
  g_autofree char **tokens = split (code);

  for (Token token = tokens; *token;) {
    if (g_strv_contains (names, *token))
      return TRUE;
    if (!g_strv_contains (functions, *token) || !is_one_of (token + 1, "(")) {
      token++;
      continue;
    }
    token = skip_brackets (token + 1);
    if (!is_one_of (token, "{"))
      return TRUE;
    token = skip_brackets (token);
  }
  return FALSE;
}

/* About how often a loop runs: `for (int i = -1; i <= 1; i++)` makes 3. It gives at least 2, which
 * bounds the recursion of count_reads. */
static double
count_turns (Token loop)
{
  Token counter = find_mark (loop + 2, "=") - 1;
  double turns = 0;

  if (!is_one_of (loop, "for"))
    return CUDAPIPE_COUNTLESS_READS;
  for (Token token = counter, end = skip_brackets (loop + 1); token < end && *token; token++) {
    if (is_name (token) && !g_str_equal (*token, *counter))
      return CUDAPIPE_COUNTLESS_READS;
    if (g_ascii_isdigit (**token))
      turns += g_ascii_strtod (*token, NULL);
    turns += is_one_of (token, "< >") && is_one_of (token + 1, "=");
  }
  return turns > 0 ? MAX (turns, 2) : CUDAPIPE_COUNTLESS_READS;
}

/* Counts the reads of the image of this name, or if that is NULL, of any that is not a member. Each
 * place that hands the image on counts as `handed_on` reads. */
static double
count_reads (Token token, Token end, const char *image, double handed_on, double turns)
{
  double reads = 0;

  for (Token before = NULL; token < end; before = token++) {
    gboolean has_header = is_one_of (token, "for while") && is_one_of (token + 1, "(") && token[2];

    if ((has_header || is_one_of (token, "do")) && turns < CUDAPIPE_COUNTLESS_READS) {
      Token body = has_header ? skip_brackets (token + 1) : token + 1;
      Token after = MIN (skip_declaration (body, TRUE), end);

      reads += count_reads (body, after, image, handed_on,
          turns * (has_header ? count_turns (token) : CUDAPIPE_COUNTLESS_READS));
      token = after - 1;
    } else if (is_name (token) && !(before && is_one_of (before, ".")) &&
        (!image || g_str_equal (*token, image))) {
      reads += turns *
          (is_one_of (token + 1, ".") ? is_one_of (token + 2, "at sample patch") : handed_on);
    }
  }
  return reads;
}

guint
cudapipe_code_count_reads (const char *code, const char *function)
{
  g_autofree char **tokens = split (code);
  Token name = tokens, body = NULL;

  for (; *name; name = body ? body : name + 1) {
    body = g_str_equal (*name, function) && is_one_of (name + 1, "(") ? skip_brackets (name + 1)
                                                                      : NULL;
    if (body && is_one_of (body, "{"))
      break;
  }
  if (!*name)
    return CUDAPIPE_COUNTLESS_READS;

  double anywhere = count_reads (tokens, tokens + g_strv_length (tokens), NULL, 0, 1);
  double reads = count_reads (
      body, skip_brackets (body), find_mark (name + 2, ", )")[-1], MAX (anywhere, 1), 1);
  return (guint) MIN (reads, CUDAPIPE_COUNTLESS_READS);
}
