/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads C++ text a line at a time, as the preprocessor sees it. */
#pragma once

#include "effects/declarations.h"

#define CUDAPIPE_WHITE_SPACE " \t\v\f\n"
#define CUDAPIPE_WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
  CudapipePlace place; /* of `next` */
  const char *next;
} CudapipeSourceFile;

/* One line, which may take several in the file. */
typedef struct {
  CudapipePlace place;
  GString *code;  /* with no comments, and with all its line ends */
  GString *plain; /* the same, less those and the insides of its strings */
  gboolean is_directive;
  gboolean has_code;
  char *declaration; /* what follows its //!, or NULL */
  CudapipePlace declaration_place;
} CudapipeSourceLine;

/* `line` must be cleared afterwards, also on failure. */
gboolean cudapipe_source_read_line (
    CudapipeSourceFile *file, CudapipeSourceLine *line, GError **error);
void cudapipe_source_line_clear (CudapipeSourceLine *line);

/* The next identifier or number, which is empty if something else comes next. */
char *cudapipe_source_take_word (const char **text);
/* A directive's name. `rest` gets what follows it. */
char *cudapipe_source_take_directive (const CudapipeSourceLine *line, const char **rest);

/* The macro of an include guard that encloses the whole text, or NULL. `once` says whether the text
 * has #pragma once. */
char *cudapipe_source_find_guard (const char *text, gboolean *once);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeSourceLine, cudapipe_source_line_clear)
