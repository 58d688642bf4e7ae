/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a kernel's text into code that can share a translation unit with other kernels.
 *
 * The user's own includes are expanded in place, so that the code alone is the cache's key. Those
 * of the toolkit are repeated before it, at file scope, since the code may go into a namespace.
 * Conditions are never evaluated here: they are left to the compiler. */
#include "effects/kernel-source.h"

#include "compiler/headers.h"
#include "compiler/usings.h"
#include "cuda/fail.h"
#include "effects/code-survey.h"
#include "effects/entry-point.h"

#define MAX_INCLUDES 256
#define MATH_HEADER "cudapipe/math.cuh"
/* How the standard headers' guards start. They outlast a kernel, as what they guard does. */
#define LASTING_GUARD "CUDAPIPE_DECLARED_"

/* A file of the user's that has been included. */
typedef struct {
  char *guard; /* the macro that keeps it from being read twice, or NULL */
  gboolean is_open;
  guint branch; /* where it was last expanded, if it has a guard; else NO_BRANCH */
} Header;

/* Each branch of each #if gets a number. */
enum {
  NO_BRANCH,
  OUTERMOST_BRANCH,
};

typedef struct {
  CudapipeDeclarations *declarations;
  CudapipeStamps *stamps;

  GString *body;        /* with no comments, and with the user's includes expanded */
  GString *plain;       /* the body less its directives and the insides of its strings */
  GString *undefs;      /* directives that remove every macro that the body defines */
  GHashTable *included; /* the texts of the built-in headers whose macros are in `undefs` */
  /* The toolkit's includes, among the conditions and macros that govern them. */
  GString *hoisted;
  gboolean hoists_any;
  CudapipeCodeSurvey survey;
  CudapipeEntrySearch entries;

  GHashTable *headers;  /* by real path */
  GHashTable *definers; /* for each macro, the Header that last defined it, or NULL */
  GArray *branches;     /* those that enclose this line, the outermost first */
  guint n_branches;
  gsize total_size;
  guint n_includes;

  /* Unmatched braces are found here, because the compiler would blame the code around the kernel
   * for them. */
  int brace_depth;
  char *outer_brace, *stray_brace; /* as FILE:LINE */
  gboolean braces_are_unknown;     /* with conditions, or braces in a macro */
} Parser;

typedef struct {
  CudapipeSourceFile text;
  Header *header;    /* NULL for the kernel's own file */
  gboolean declares; /* its //! lines count */
  /* Its first #if is a guard that only this file can have defined, so its lines are sure to have
   * been read once it has been included. */
  gboolean guard_comes_next;
} File;

static gboolean parse_file (Parser *parser, File *file, GError **error);

static guint
current_branch (const Parser *parser)
{
  return g_array_index (parser->branches, guint, parser->branches->len - 1);
}

static gboolean
is_within_branch (const Parser *parser, guint branch)
{
  for (guint i = 0; i < parser->branches->len; i++) {
    if (g_array_index (parser->branches, guint, i) == branch)
      return TRUE;
  }
  return FALSE;
}

static void
follow_condition (Parser *parser, File *file, const char *directive)
{
  gboolean is_else = g_str_has_prefix (directive, "el");

  if ((is_else || g_str_equal (directive, "endif")) && parser->branches->len > 1)
    g_array_set_size (parser->branches, parser->branches->len - 1);
  if (is_else || g_str_has_prefix (directive, "if")) {
    guint branch = file->guard_comes_next ? current_branch (parser) : ++parser->n_branches;
    g_array_append_val (parser->branches, branch);
    file->guard_comes_next = FALSE;
  }
}

static void
hoist (Parser *parser, const CudapipePlace *place, const char *code)
{
  cudapipe_place_mark (place, parser->hoisted);
  g_string_append (parser->hoisted, code);
}

/* Leaves an error for the compiler to report, since only that knows whether the line is inside an
 * #if that fails. */
static void
add_error (Parser *parser, const CudapipePlace *place, const char *message)
{
  cudapipe_place_mark (place, parser->body);
  g_string_append_printf (parser->body, "#error %s\n", message);
}

/* #pragma once means nothing in text that is pasted in, so the file gets a guard. */
static gboolean
parse_once (Parser *parser, File *file, GError **error)
{
  const char *guard = file->header->guard;
  g_autofree char *opening = g_strdup_printf ("#ifndef %s\n#define %s\n", guard, guard);

  g_string_append (parser->body, opening);
  g_string_append (parser->hoisted, opening);
  g_string_append_printf (parser->undefs, "#undef %s\n", guard);
  if (!parse_file (parser, file, error))
    return FALSE;
  g_string_append (parser->body, "#endif\n");
  g_string_append (parser->hoisted, "#endif\n");
  return TRUE;
}

static void
free_header (gpointer header)
{
  g_free (((Header *) header)->guard);
  g_free (header);
}

static Header *
find_header (Parser *parser, const char *path)
{
  g_autofree char *real_path = realpath (path, NULL);
  const char *key = real_path ? real_path : path;

  if (!g_hash_table_contains (parser->headers, key))
    g_hash_table_insert (parser->headers, g_strdup (key), g_new0 (Header, 1));
  return g_hash_table_lookup (parser->headers, key);
}

/* A file with a guard is skipped where the compiler is sure to have read it already. */
static gboolean
expand_file (Parser *parser, const char *path, GError **error)
{
  Header *header = find_header (parser, path);

  if (header->is_open || is_within_branch (parser, header->branch))
    return TRUE;
  if (++parser->n_includes > MAX_INCLUDES)
    return CUDAPIPE_FAIL (error, EFFECT, "a kernel may include at most %d files", MAX_INCLUDES);

  g_autofree char *text = cudapipe_text_read (path, CUDAPIPE_MAX_SOURCE_SIZE, error);
  if (!text)
    return FALSE;

  g_autofree char *origin = g_utf8_make_valid (path, -1);
  g_autofree char *folder = g_path_get_dirname (path);
  File file = { { { origin, folder, 1 }, text }, header, .declares = !header->guard };
  gboolean once;
  g_autofree char *guard = cudapipe_source_find_guard (text, &once);
  gpointer definer;

  file.guard_comes_next = guard &&
      (!g_hash_table_lookup_extended (parser->definers, guard, NULL, &definer) ||
          definer == header);
  if (!header->guard)
    header->guard =
        once ? g_strdup_printf ("CUDAPIPE_ONCE_%u", parser->n_includes) : g_strdup (guard);
  header->branch = header->guard ? current_branch (parser) : NO_BRANCH;

  header->is_open = TRUE;
  gboolean parsed = once ? parse_once (parser, &file, error) : parse_file (parser, &file, error);
  header->is_open = FALSE;
  return parsed;
}

/* Our own headers are also included where they stand, and their macros end with the kernel. So one
 * kernel's M_PI or lerp never meets another's. */
static void
include_in_place (Parser *parser, const char *directive, const char *text)
{
  g_string_append (parser->body, directive);
  if (!g_hash_table_add (parser->included, (gpointer) text))
    return;
  while ((text = strstr (text, "\n#define "))) {
    text += strlen ("\n#define ");
    if (!g_str_has_prefix (text, LASTING_GUARD))
      g_string_append_printf (
          parser->undefs, "#undef %.*s\n", (int) strspn (text, CUDAPIPE_WORD_CHARACTERS), text);
  }
}

static void
include_system_header (Parser *parser, const CudapipePlace *place, const char *name)
{
  g_autofree char *directive = g_strdup_printf ("#include <%s>\n", name);
  gboolean is_math = g_str_equal (name, MATH_HEADER);
  const char *ours = is_math ? g_hash_table_lookup (cudapipe_headers (TRUE), name)
                             : cudapipe_standard_header (name);

  if (ours)
    include_in_place (parser, directive, ours);
  if (!is_math) {
    hoist (parser, place, directive);
    parser->hoists_any = TRUE;
  }
}

static gboolean
handle_include (Parser *parser, const CudapipePlace *place, const char *rest, GError **error)
{
  rest += strspn (rest, CUDAPIPE_WHITE_SPACE "\\");
  gboolean quoted = *rest == '"';
  const char *end = quoted || *rest == '<' ? strchr (rest + 1, quoted ? '"' : '>') : NULL;

  if (!end) {
    add_error (parser, place, "an include must name its file, in quotes or angle brackets");
    return TRUE;
  }

  g_autofree char *name = g_strndup (rest + 1, end - rest - 1);
  g_autofree char *path = cudapipe_place_resolve (place, g_strdelimit (name, "\\", '/'));
  cudapipe_stamps_add (parser->stamps, path);
  /* With angle brackets too: the cache's key must cover every file of the user's. A pipe or a
   * device is refused there, since the compiler would wait on it for ever. */
  if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_DIR))
    return expand_file (parser, path, error);
  include_system_header (parser, place, g_strdelimit (name, ">\n", '?'));
  return TRUE;
}

static const char *
macro_body (const char *definition)
{
  for (int word = 0; word < 2; word++) {
    definition += strspn (definition, CUDAPIPE_WHITE_SPACE "#");
    definition += strspn (definition, CUDAPIPE_WORD_CHARACTERS);
  }
  return *definition == '(' && strchr (definition, ')') ? strchr (definition, ')') + 1 : definition;
}

/* A macro is removed after the kernel only if the compiler did read its definition, which a second
 * macro records. A header that is shared with host code may define __device__ in a branch that is
 * skipped, and the compiler's own macro of that name must survive. */
static void
note_macro (Parser *parser, const File *file, const CudapipeSourceLine *line, const char *name)
{
  g_autofree char *record = g_strdup_printf ("#define CUDAPIPE_DEFINED_%s\n", name);

  g_string_append (parser->hoisted, record);
  g_string_append (parser->body, record);
  cudapipe_place_mark (&line->place, parser->body);
  if (g_hash_table_insert (parser->definers, g_strdup (name), file->header))
    g_string_append_printf (parser->undefs,
        "#ifdef CUDAPIPE_DEFINED_%s\n#undef CUDAPIPE_DEFINED_%s\n#undef %s\n#endif\n", name, name,
        name);
  cudapipe_code_survey_macro (&parser->survey, macro_body (line->plain->str));
}

static void
lift_guard (gpointer path, gpointer data, gpointer macro)
{
  Header *header = data;

  if (g_strcmp0 (header->guard, macro) == 0)
    header->branch = NO_BRANCH;
}

static gboolean
handle_directive (Parser *parser, File *file, const CudapipeSourceLine *line, GError **error)
{
  static const char *const governing[] = { "if", "ifdef", "ifndef", "elif", "else", "endif",
    "define", "undef", NULL };
  const char *rest;
  g_autofree char *directive = cudapipe_source_take_directive (line, &rest);

  if (g_str_equal (directive, "include")) {
    if (!handle_include (parser, &line->place, rest, error))
      return FALSE;
    cudapipe_place_mark (&file->text.place, parser->body);
    return TRUE;
  }

  g_autofree char *word = cudapipe_source_take_word (&rest);
  if (g_str_equal (directive, "pragma") && g_str_equal (word, "once")) {
    cudapipe_place_mark (&file->text.place, parser->body);
    return TRUE;
  }
  parser->braces_are_unknown |=
      g_str_has_prefix (directive, "if") || strpbrk (line->plain->str, "{}");
  follow_condition (parser, file, directive);
  if (g_str_equal (directive, "define") && *word)
    note_macro (parser, file, line, word);
  if (g_str_equal (directive, "undef"))
    g_hash_table_foreach (parser->headers, lift_guard, word);
  g_string_append (parser->body, line->code->str);
  if (g_strv_contains (governing, directive))
    hoist (parser, &line->place, line->code->str);
  /* A #line in a branch that is skipped has no effect, so say it again after one. */
  if (g_str_has_prefix (directive, "el") || g_str_equal (directive, "endif"))
    cudapipe_place_mark (&file->text.place, parser->body);
  return TRUE;
}

static void
count_braces (Parser *parser, const CudapipeSourceLine *line)
{
  const CudapipePlace *place = &line->place;

  for (const char *c = line->plain->str; (c = strpbrk (c, "{}")); c++) {
    parser->brace_depth += *c == '{' ? 1 : -1;
    if (*c == '{' && parser->brace_depth == 1) {
      g_free (parser->outer_brace);
      parser->outer_brace = cudapipe_place_describe (place);
    } else if (parser->brace_depth < 0 && !parser->stray_brace) {
      parser->stray_brace = cudapipe_place_describe (place);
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
parse_line (Parser *parser, File *file, GError **error)
{
  g_auto (CudapipeSourceLine) line = { 0 };

  if (!cudapipe_source_read_line (&file->text, &line, error))
    return FALSE;
  if (line.declaration && file->declares &&
      !cudapipe_declarations_add (
          parser->declarations, line.declaration, &line.declaration_place, error))
    return FALSE;
  if (line.is_directive)
    return handle_directive (parser, file, &line, error);

  count_braces (parser, &line);
  cudapipe_entry_search_line (&parser->entries, &line);
  g_string_append_printf (parser->plain, "%s\n", line.plain->str);
  g_string_append (parser->body, line.code->str);
  return TRUE;
}

static gboolean
parse_file (Parser *parser, File *file, GError **error)
{
  parser->total_size += strlen (file->text.next);
  if (parser->total_size > CUDAPIPE_MAX_SOURCE_SIZE)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: a kernel and the files that it includes are limited to %d MiB",
        file->text.place.origin, CUDAPIPE_MAX_SOURCE_SIZE >> 20);

  cudapipe_place_mark (&file->text.place, parser->body);
  while (*file->text.next) {
    if (!parse_line (parser, file, error))
      return FALSE;
  }
  return TRUE;
}

/* A result that only the buffers' functions touch leaves the entry point free to be fused. */
static gboolean
entry_writes (const CudapipeKernel *kernel, const Parser *parser)
{
  g_autoptr (GPtrArray) functions = g_ptr_array_new ();
  g_autoptr (GPtrArray) results = g_ptr_array_new ();

  for (guint i = 0; i < kernel->n_fields; i++) {
    const CudapipeField *field = &kernel->fields[i];

    if (field->buffer.has_function)
      g_ptr_array_add (functions, field->name);
    else if (field->kind == CUDAPIPE_FIELD_BUFFER)
      return TRUE;
    else if (field->kind == CUDAPIPE_FIELD_RESULT)
      g_ptr_array_add (results, field->name);
  }
  /* A macro may hide any use. */
  if (results->len == 0 || functions->len == 0 || g_hash_table_size (parser->definers) > 0)
    return results->len > 0;
  g_ptr_array_add (functions, NULL);
  g_ptr_array_add (results, NULL);
  return cudapipe_code_uses_outside (parser->plain->str, (const char *const *) functions->pdata,
      (const char *const *) results->pdata);
}

static guint
count_reads (const Parser *parser, const char *function)
{
  guint n_reads = cudapipe_code_count_reads (parser->plain->str, function);

  /* If no read is to be seen, a macro may be hiding any number of them. */
  return n_reads == 0 && g_hash_table_size (parser->definers) > 0 ? CUDAPIPE_COUNTLESS_READS
                                                                  : n_reads;
}

static void
clear_parser (Parser *parser)
{
  cudapipe_declarations_free (parser->declarations);
  g_string_free (parser->body, TRUE);
  g_string_free (parser->plain, TRUE);
  g_string_free (parser->undefs, TRUE);
  g_string_free (parser->hoisted, TRUE);
  g_ptr_array_unref (parser->survey.cuda_names);
  g_free (parser->entries.place);
  g_hash_table_unref (parser->included);
  g_hash_table_unref (parser->headers);
  g_hash_table_unref (parser->definers);
  g_array_unref (parser->branches);
  g_free (parser->outer_brace);
  g_free (parser->stray_brace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Parser, clear_parser)

gboolean
cudapipe_kernel_parse_source (CudapipeKernel *kernel, const char *text, const char *folder,
    CudapipeStamps *stamps, GError **error)
{
  File file = { { { kernel->origin, folder, 1 }, text }, .declares = TRUE };
  g_auto (Parser) parser = {
    .declarations = cudapipe_declarations_new (kernel),
    .stamps = stamps,
    .body = g_string_new (NULL),
    .plain = g_string_new (NULL),
    .undefs = g_string_new (NULL),
    .included = g_hash_table_new (NULL, NULL),
    .hoisted = g_string_new (NULL),
    .survey.cuda_names = g_ptr_array_new_with_free_func (g_free),
    .headers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_header),
    .definers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .branches = g_array_new (FALSE, FALSE, sizeof (guint)),
    .n_branches = OUTERMOST_BRANCH,
  };

  g_array_append_val (parser.branches, parser.n_branches);
  if (!parse_file (&parser, &file, error) ||
      !cudapipe_entry_search_finish (&parser.entries, kernel, parser.plain->str, error) ||
      !check_braces (&parser, error))
    return FALSE;
  g_autofree char *params = cudapipe_declarations_finish (parser.declarations, error);
  if (!params)
    return FALSE;

  cudapipe_code_survey (&parser.survey, parser.plain->str);
  kernel->has_variables = parser.survey.has_variables;
  kernel->entry_writes = entry_writes (kernel, &parser);
  if (kernel->entry == CUDAPIPE_ENTRY_FILTER)
    kernel->n_reads = count_reads (&parser, "filter");
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].buffer.has_function)
      kernel->fields[i].buffer.n_reads = count_reads (&parser, kernel->fields[i].name);
  }
  /* The toolkit's headers spell some standard macros in other ways than ours, which is no fault. */
  kernel->includes = parser.hoists_any
      ? g_strconcat ("#pragma nv_diag_suppress 47\n", parser.hoisted->str,
            "#pragma nv_diag_default 47\n", parser.undefs->str, NULL)
      : g_strdup ("");
  /* A kernel's #pragma pack would otherwise change the layout of the engine's arguments. */
  g_string_append (parser.undefs, "#pragma pack ()\n");
  /* A missing brace shows up in whatever follows, so that is put down to the last line. */
  file.text.place.line = MAX (file.text.place.line - 1, 1);
  cudapipe_place_mark (&file.text.place, parser.undefs);
  g_autofree char *code = g_strconcat (params, parser.body->str, parser.undefs->str, NULL);
  /* A frame kernel has no namespace, except where its buffers are filled. */
  kernel->code = kernel->entry == CUDAPIPE_ENTRY_FRAME &&
          !cudapipe_kernel_has_field (kernel, CUDAPIPE_FIELD_BUFFER)
      ? g_steal_pointer (&code)
      : cudapipe_usings_add (parser.survey.cuda_names, code);
  return TRUE;
}
