/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "effects/kernel-source.h"

#include "cuda/fail.h"
#include "effects/code-survey.h"

#define SPACE " \t\v\f\n"
#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define MAX_INCLUDES 256

typedef struct {
  CudapipeDeclarations *declarations;
  CudapipeStamps *stamps;

  GString *body;   /* with no comments, and with the user's includes expanded */
  GString *plain;  /* the body less its directives and the insides of its strings */
  GString *undefs; /* of every macro that it defines */
  /* The <> includes, among the conditions and macros that govern them. */
  GString *hoisted;
  gboolean hoists_any;
  gboolean macros_have_variables;

  GHashTable *closed; /* real paths not to expand: open now, or marked #pragma once */
  gsize total_size;
  guint n_includes;

  /* The compiler would blame the code around the kernel for these. */
  int brace_depth;
  char *outer_brace, *stray_brace; /* as FILE:LINE */
  gboolean braces_are_unknown;     /* with conditions, or braces in a macro */
} Parser;

/* One line as the preprocessor sees it, which may take several in the file. */
typedef struct {
  GString *code;
  GString *plain;
  gboolean is_directive;
  gboolean has_code;
} Line;

typedef struct {
  CudapipePlace place; /* of `next` */
  const char *next;
  gboolean once;
} File;

static gboolean parse_file (Parser *parser, File *file, GError **error);

static void
clear_line (Line *line)
{
  g_string_free (line->code, TRUE);
  g_string_free (line->plain, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Line, clear_line)

static gboolean
skip_block_comment (File *file, Line *line, GError **error)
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
static gboolean
skip_line_comment (Parser *parser, File *file, GError **error)
{
  const char *start = file->next;

  file->next += strcspn (start, "\n");
  if (start[2] != '!' || !g_ascii_isalpha (start[3]))
    return TRUE;
  g_autofree char *text = g_strchomp (g_strndup (start + 3, file->next - start - 3));
  return cudapipe_declarations_add (parser->declarations, text, &file->place, error);
}

static void
copy_literal (File *file, Line *line)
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

static gboolean
starts_literal (const char *next, const Line *line)
{
  /* An apostrophe after a digit only groups digits. */
  gboolean in_number = line->code->len && g_ascii_isxdigit (line->code->str[line->code->len - 1]);
  return *next == '"' || (*next == '\'' && !in_number);
}

static gboolean
read_line (Parser *parser, File *file, Line *line, GError **error)
{
  while (*file->next && *file->next != '\n') {
    const char *next = file->next;

    if (next[0] == '/' && (next[1] == '*' || next[1] == '/')) {
      if (!(next[1] == '*' ? skip_block_comment (file, line, error)
                           : skip_line_comment (parser, file, error)))
        return FALSE;
      continue;
    }
    line->is_directive |= *next == '#' && !line->has_code;
    line->has_code |= !g_ascii_isspace (*next);
    if (starts_literal (next, line)) {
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
  /* The space keeps a stray backslash from joining the next line to this one. */
  g_string_append (line->code, g_str_has_suffix (line->code->str, "\\") ? " /**/\n" : "\n");
  return TRUE;
}

static char *
take_identifier (const char **text)
{
  const char *start = *text + strspn (*text, SPACE "\\");

  *text = start + strspn (start, WORD);
  return g_strndup (start, *text - start);
}

static void
hoist (Parser *parser, const CudapipePlace *place, const Line *line)
{
  cudapipe_place_mark (place, parser->hoisted);
  g_string_append (parser->hoisted, line->code->str);
}

/* Left to the compiler, which knows whether the line is inside an #if that fails. */
static void
add_error (Parser *parser, const CudapipePlace *place, const char *message, const char *name)
{
  g_autofree char *shown = g_strcanon (g_strdup (name), WORD ".-+ ", '?');

  cudapipe_place_mark (place, parser->body);
  g_string_append_printf (parser->body, "#error %s%s\n", message, shown);
}

static gboolean
expand_file (Parser *parser, const char *path, GError **error)
{
  g_autofree char *real_path = realpath (path, NULL);

  if (real_path && g_hash_table_contains (parser->closed, real_path))
    return TRUE;
  if (++parser->n_includes > MAX_INCLUDES)
    return CUDAPIPE_FAIL (error, EFFECT, "a kernel may include at most %d files", MAX_INCLUDES);

  g_autofree char *text = cudapipe_text_read (path, CUDAPIPE_MAX_SOURCE_SIZE, error);
  if (!text)
    return FALSE;

  g_autofree char *origin = g_utf8_make_valid (path, -1);
  g_autofree char *folder = g_path_get_dirname (path);
  File file = { { origin, folder, 1 }, text };
  const char *key = real_path ? real_path : path;
  g_hash_table_add (parser->closed, g_strdup (key));
  gboolean parsed = parse_file (parser, &file, error);
  if (!file.once)
    g_hash_table_remove (parser->closed, key);
  return parsed;
}

static gboolean
handle_include (
    Parser *parser, const CudapipePlace *place, const Line *line, const char *rest, GError **error)
{
  rest += strspn (rest, SPACE "\\");
  gboolean quoted = *rest == '"';
  const char *end = quoted || *rest == '<' ? strchr (rest + 1, quoted ? '"' : '>') : NULL;

  if (!end) {
    add_error (parser, place, "an include must name its file, in quotes or angle brackets", "");
    return TRUE;
  }

  g_autofree char *name = g_strndup (rest + 1, end - rest - 1);
  g_autofree char *path = cudapipe_place_resolve (place, g_strdelimit (name, "\\", '/'));
  cudapipe_stamps_add (parser->stamps, path);
  /* With angle brackets too: the cache's key must cover every file of the user's. */
  if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return expand_file (parser, path, error);
  if (quoted) {
    add_error (parser, place, "there is no such file beside the kernel: ", name);
  } else {
    hoist (parser, place, line);
    parser->hoists_any = TRUE;
  }
  return TRUE;
}

static gboolean
has_variables (const char *code)
{
  g_auto (GStrv) tokens = cudapipe_code_split (code);
  return cudapipe_code_has_variables (tokens);
}

static const char *
macro_body (const char *definition)
{
  for (int word = 0; word < 2; word++) {
    definition += strspn (definition, SPACE "#");
    definition += strspn (definition, WORD);
  }
  return *definition == '(' && strchr (definition, ')') ? strchr (definition, ')') + 1 : definition;
}

static gboolean
handle_directive (
    Parser *parser, File *file, const CudapipePlace *place, const Line *line, GError **error)
{
  static const char *const governing[] = { "if", "ifdef", "ifndef", "elif", "else", "endif",
    "define", "undef", NULL };
  const char *rest = strchr (line->code->str, '#') + 1;
  g_autofree char *directive = take_identifier (&rest);

  if (g_str_equal (directive, "include")) {
    if (!handle_include (parser, place, line, rest, error))
      return FALSE;
    cudapipe_place_mark (&file->place, parser->body);
    return TRUE;
  }

  g_autofree char *word = take_identifier (&rest);
  if (g_str_equal (directive, "pragma") && g_str_equal (word, "once")) {
    file->once = TRUE;
    cudapipe_place_mark (&file->place, parser->body);
    return TRUE;
  }
  parser->braces_are_unknown |=
      g_str_has_prefix (directive, "if") || strpbrk (line->plain->str, "{}");
  if (g_str_equal (directive, "define") && *word)
    g_string_append_printf (parser->undefs, "#undef %s\n", word);
  if (g_str_equal (directive, "define") && (strchr (rest, ';') || strstr (rest, "static")))
    parser->macros_have_variables |= has_variables (macro_body (line->plain->str));
  g_string_append (parser->body, line->code->str);
  if (g_strv_contains (governing, directive))
    hoist (parser, place, line);
  /* A #line in a branch that is skipped has no effect, so say it again after one. */
  if (g_str_has_prefix (directive, "el") || g_str_equal (directive, "endif"))
    cudapipe_place_mark (&file->place, parser->body);
  return TRUE;
}

static void
count_braces (Parser *parser, const CudapipePlace *place, const Line *line)
{
  for (const char *c = line->plain->str; (c = strpbrk (c, "{}")); c++) {
    parser->brace_depth += *c == '{' ? 1 : -1;
    if (*c == '{' && parser->brace_depth == 1) {
      g_free (parser->outer_brace);
      parser->outer_brace = g_strdup_printf ("%s:%u", place->origin, place->line);
    } else if (parser->brace_depth < 0 && !parser->stray_brace) {
      parser->stray_brace = g_strdup_printf ("%s:%u", place->origin, place->line);
    }
  }
}

static gboolean
check_braces (const Parser *parser, GError **error)
{
  if (parser->braces_are_unknown)
    return TRUE;
  if (parser->stray_brace)
    return CUDAPIPE_FAIL (error, EFFECT, "%s: this } closes nothing", parser->stray_brace);
  return parser->brace_depth == 0 ||
      CUDAPIPE_FAIL (error, EFFECT, "%s: this { is never closed", parser->outer_brace);
}

static gboolean
parse_file (Parser *parser, File *file, GError **error)
{
  parser->total_size += strlen (file->next);
  if (parser->total_size > CUDAPIPE_MAX_SOURCE_SIZE)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: a kernel and the files that it includes are limited to %d MiB", file->place.origin,
        CUDAPIPE_MAX_SOURCE_SIZE >> 20);

  cudapipe_place_mark (&file->place, parser->body);
  while (*file->next) {
    CudapipePlace place = file->place;
    g_auto (Line) line = { g_string_new (NULL), g_string_new (NULL) };

    if (!read_line (parser, file, &line, error))
      return FALSE;
    if (line.is_directive) {
      if (!handle_directive (parser, file, &place, &line, error))
        return FALSE;
    } else {
      count_braces (parser, &place, &line);
      g_string_append (parser->body, line.code->str);
      g_string_append_printf (parser->plain, "%s\n", line.plain->str);
    }
  }
  return TRUE;
}

/* Whether the code has `name (TYPE`, which tells an entry point from a helper of the same name. */
static gboolean
has_function (const char *code, const char *name, const char *first_type)
{
  for (const char *found = code; (found = strstr (found, name));) {
    gboolean starts_word = found == code || !strchr (WORD, found[-1]);

    found += strlen (name);
    const char *next = found + strspn (found, SPACE);
    if (!starts_word || *next++ != '(')
      continue;
    for (;;) {
      g_autofree char *word = take_identifier (&next);
      if (g_str_equal (word, first_type))
        return TRUE;
      if (!g_str_equal (word, "const") && !g_str_equal (word, "__grid_constant__"))
        break;
    }
  }
  return FALSE;
}

static gboolean
find_entry (CudapipeKernel *kernel, const char *code, GError **error)
{
  gboolean pixel = has_function (code, "pixel", "float4");
  gboolean filter = has_function (code, "filter", "Image");
  gboolean frame = has_function (code, "frame", "Frame");

  if (pixel + filter + frame != 1)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s has %s entry point. It must define exactly one of:\n"
        "  __device__ float4 pixel (float4 color, Position at, Params p)\n"
        "  __device__ float4 filter (Image in, Position at, Params p)\n"
        "  extern \"C\" __global__ void frame (Frame in, Frame out, Params p)",
        kernel->origin, pixel || filter || frame ? "more than one" : "no");
  if (frame && !strstr (code, "\"C\""))
    return CUDAPIPE_FAIL (error, EFFECT, "%s: frame must be extern \"C\"", kernel->origin);
  kernel->entry = pixel ? CUDAPIPE_ENTRY_PIXEL
      : filter          ? CUDAPIPE_ENTRY_FILTER
                        : CUDAPIPE_ENTRY_FRAME;
  return TRUE;
}

static void
clear_parser (Parser *parser)
{
  cudapipe_declarations_free (parser->declarations);
  g_string_free (parser->body, TRUE);
  g_string_free (parser->plain, TRUE);
  g_string_free (parser->undefs, TRUE);
  g_string_free (parser->hoisted, TRUE);
  g_hash_table_unref (parser->closed);
  g_free (parser->outer_brace);
  g_free (parser->stray_brace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Parser, clear_parser)

gboolean
cudapipe_kernel_parse_source (CudapipeKernel *kernel, const char *text, const char *folder,
    CudapipeStamps *stamps, GError **error)
{
  File file = { { kernel->origin, folder, 1 }, text };
  g_auto (Parser) parser = {
    .declarations = cudapipe_declarations_new (kernel),
    .stamps = stamps,
    .body = g_string_new (NULL),
    .plain = g_string_new (NULL),
    .undefs = g_string_new (NULL),
    .hoisted = g_string_new (NULL),
    .closed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };

  if (!parse_file (&parser, &file, error) || !find_entry (kernel, parser.plain->str, error) ||
      !check_braces (&parser, error))
    return FALSE;
  g_autofree char *params = cudapipe_declarations_finish (parser.declarations, error);
  if (!params)
    return FALSE;

  kernel->has_variables = parser.macros_have_variables || has_variables (parser.plain->str);
  kernel->includes = parser.hoists_any ? g_strconcat (parser.hoisted->str, parser.undefs->str, NULL)
                                       : g_strdup ("");
  /* A missing brace shows up in whatever follows, so that is put down to the last line. */
  file.place.line = MAX (file.place.line - 1, 1);
  cudapipe_place_mark (&file.place, parser.undefs);
  kernel->code = g_strconcat (params, parser.body->str, parser.undefs->str, NULL);
  return TRUE;
}
