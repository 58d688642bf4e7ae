/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds which of the three entry points a kernel's source defines. Only the name and the first
 * parameter's type are looked at here; kernels/entry-check.cuh has the compiler check the rest. */
#include "effects/entry-point.h"

#include "cuda/fail.h"

static const struct {
  const char *name, *first_type, *signature;
} entries[] = {
  [CUDAPIPE_ENTRY_PIXEL] = { "pixel", "float4",
      "__device__ float4 pixel (float4 color, Position at, Params p)" },
  [CUDAPIPE_ENTRY_FILTER] = { "filter", "Image",
      "__device__ float4 filter (Image in, Position at, Params p)" },
  [CUDAPIPE_ENTRY_FRAME] = { "frame", "Frame",
      "extern \"C\" __global__ void frame (Frame in, Frame out, Params p)" },
};

const char *
cudapipe_entry_name (CudapipeEntry entry)
{
  return entries[entry].name;
}

/* Finds the next `name (` in the code, from `*next` on, and moves that past the bracket. Gives the
 * place of the name, or NULL. */
static const char *
find_function (const char *code, const char **next, const char *name)
{
  for (const char *found; (found = strstr (*next, name));) {
    *next = found + strlen (name);
    *next += strspn (*next, CUDAPIPE_WHITE_SPACE);
    if (**next == '(' && (found == code || !strchr (CUDAPIPE_WORD_CHARACTERS, found[-1]))) {
      ++*next;
      return found;
    }
  }
  return NULL;
}

static gboolean
starts_with_type (const char *parameters, const char *type)
{
  static const char *const qualifiers[] = { "const", "__grid_constant__", "maybe_unused", NULL };

  for (;;) {
    parameters += strspn (parameters, CUDAPIPE_WHITE_SPACE "[]");
    g_autofree char *word = cudapipe_source_take_word (&parameters);
    if (!g_strv_contains (qualifiers, word))
      return g_str_equal (word, type);
  }
}

/* Whether the code has `name (TYPE`, which tells an entry point from a helper of the same name. */
static gboolean
has_function (const char *code, const char *name, const char *first_type)
{
  for (const char *next = code; find_function (code, &next, name);) {
    if (starts_with_type (next, first_type))
      return TRUE;
  }
  return FALSE;
}

/* Whether a word other than `return` or `else` comes before this place, as a function's type does
 * before its name. */
static gboolean
follows_type (const char *code, const char *name)
{
  const char *start = name;

  while (start > code && g_ascii_isspace (start[-1]))
    start--;
  const char *end = start;
  while (start > code && strchr (CUDAPIPE_WORD_CHARACTERS, start[-1]))
    start--;
  g_autofree char *word = g_strndup (start, end - start);
  return *word && !g_str_equal (word, "return") && !g_str_equal (word, "else");
}

/* Whether the code declares a function with the name of this buffer. One with the wrong parameters
 * counts, so that the compiler reports it. A mere call, such as of max or of in.sample, does not.
 */
static gboolean
has_buffer_function (const char *code, const char *name)
{
  const char *next = code;

  for (const char *found; (found = find_function (code, &next, name));) {
    if (follows_type (code, found) || starts_with_type (next, "Image"))
      return TRUE;
  }
  return FALSE;
}

void
cudapipe_entry_search_line (CudapipeEntrySearch *search, const CudapipeSourceLine *line)
{
  for (guint e = 0; e < G_N_ELEMENTS (entries) && !search->place; e++) {
    const char *next = line->plain->str;

    if (find_function (line->plain->str, &next, entries[e].name))
      *search = (CudapipeEntrySearch){ cudapipe_place_describe (&line->place), e };
  }
}

gboolean
cudapipe_entry_search_finish (
    const CudapipeEntrySearch *search, CudapipeKernel *kernel, const char *code, GError **error)
{
  guint n_found = 0;

  for (guint e = 0; e < G_N_ELEMENTS (entries); e++) {
    if (has_function (code, entries[e].name, entries[e].first_type)) {
      kernel->entry = e;
      n_found++;
    }
  }
  if (n_found == 0 && search->place)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: %s has the wrong parameters, so there is no entry point. It must be as follows, with "
        "no typedef or macro for the first type:\n  %s",
        search->place, entries[search->entry].name, entries[search->entry].signature);
  if (n_found != 1)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s has %s entry point. It must define exactly one of:\n  %s\n  %s\n  %s", kernel->origin,
        n_found ? "more than one" : "no", entries[0].signature, entries[1].signature,
        entries[2].signature);
  if (kernel->entry == CUDAPIPE_ENTRY_FRAME && !strstr (code, "\"C\""))
    return CUDAPIPE_FAIL (error, EFFECT, "%s: frame must be extern \"C\"", kernel->origin);
  for (guint i = 0; i < kernel->n_fields; i++) {
    CudapipeField *field = &kernel->fields[i];
    field->buffer.has_function =
        field->kind == CUDAPIPE_FIELD_BUFFER && has_buffer_function (code, field->name);
  }
  return TRUE;
}
