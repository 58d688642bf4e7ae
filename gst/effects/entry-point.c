/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds which of the three entry points a kernel's source defines. Only the name and the first
 * parameter's type are looked at here; kernels/entry-check.cuh has the compiler check the rest. */
#include "effects/entry-point.h"

#include "cuda/fail.h"

#define SPACE " \t\v\f\n"
#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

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

/* Whether the code has `name (TYPE`, which tells an entry point from a helper of the same name.
 * With no type, any will do. */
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
      g_autofree char *word = cudapipe_source_take_word (&next);
      if (!first_type || g_str_equal (word, first_type))
        return TRUE;
      if (!g_str_equal (word, "const") && !g_str_equal (word, "__grid_constant__"))
        break;
    }
  }
  return FALSE;
}

void
cudapipe_entry_search_line (CudapipeEntrySearch *search, const CudapipeSourceLine *line)
{
  for (guint e = 0; e < G_N_ELEMENTS (entries) && !search->place; e++) {
    if (has_function (line->plain->str, entries[e].name, NULL))
      *search =
          (CudapipeEntrySearch){ g_strdup_printf ("%s:%u", line->place.origin, line->place.line),
            e };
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
        "%s: %s has the wrong parameters, so there is no entry point. It must be:\n  %s",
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
        field->kind == CUDAPIPE_FIELD_BUFFER && has_function (code, field->name, NULL);
  }
  return TRUE;
}
