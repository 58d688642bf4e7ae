/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives code in a namespace the overloads that it would have at file scope.
 *
 * Kernels that are fused lie in a namespace each, where a function called max hides CUDA's. A
 * using-declaration brings those back. It stands in an inner namespace, because NVRTC would take a
 * definition beside it as a replacement of CUDA's function, for every kernel in the program.
 *
 * A kernel may also define the very function that CUDA has, which then makes its calls ambiguous.
 * Only the compiler can tell, so a name that it complains of is withdrawn from that one namespace,
 * and the kernel's own definition hides CUDA's. */
#include "compiler/usings.h"

#include <string.h>

/* A kernel's own comments have been removed, so it cannot have these lines. */
#define USING_START "/* shared with CUDA */ using ::"
#define CODE_END "/* end of kernel */"

char *
cudapipe_usings_add (const GPtrArray *names, const char *code)
{
  GString *text = g_string_new (NULL);

  if (names->len > 0) {
    g_string_append (text, "#line 1 \"cudapipe\"\nnamespace cudapipe_shared_names {\n");
    for (guint i = 0; i < names->len; i++)
      g_string_append_printf (text, USING_START "%s;\n", (const char *) names->pdata[i]);
    g_string_append (text, "}\nusing namespace cudapipe_shared_names;\n");
  }
  g_string_append_printf (text, "%s%s", code, names->len > 0 ? CODE_END : "");
  return g_string_free (text, FALSE);
}

/* Blanks each using-declaration whose name an error mentions, and says whether there were any. */
static gboolean
withdraw_blamed (char *text, const char *complaint, GString *warnings)
{
  gboolean any = FALSE;

  for (char *line = text; (line = strstr (line, "\n" USING_START));) {
    const char *start = ++line + strlen (USING_START);
    g_autofree char *name =
        g_strndup (start, strspn (start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"));
    g_autofree char *pattern = g_strdup_printf (": error.*[\"':]%s[\"'(]", name);

    if (!g_regex_match_simple (pattern, complaint, 0, 0))
      continue;
    memset (line, ' ', strcspn (line, "\n"));
    g_string_append_printf (
        warnings, "warning: the kernel's own \"%s\" hides any that CUDA has\n", name);
    any = TRUE;
  }
  return any;
}

char *
cudapipe_usings_withdraw (const char *source, const char *complaint, CudapipeUsingsProbe probe,
    gconstpointer data, GString *warnings)
{
  g_autofree char *trial = g_strdup (source);
  g_autoptr (GString) ignored = g_string_new (NULL);

  if (!withdraw_blamed (trial, complaint, ignored))
    return NULL;

  /* Compiling up to the end of each namespace in turn shows which one an error belongs to. */
  g_autoptr (GString) mended = g_string_new (NULL);
  for (const char *end; (end = strstr (source, CODE_END)); source = end) {
    gsize start = mended->len;

    end += strlen (CODE_END);
    g_string_append_len (mended, source, end - source);
    while (strstr (mended->str + start, USING_START)) {
      g_autofree char *closed = g_strconcat (mended->str, "}\n", NULL);
      g_autofree char *errors = probe (closed, data);
      if (!errors || !withdraw_blamed (mended->str + start, errors, warnings))
        break;
    }
  }
  return g_strconcat (mended->str, source, NULL);
}
