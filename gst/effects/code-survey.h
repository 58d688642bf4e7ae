/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers questions about a kernel's C++ from its tokens, without a compiler. */
#pragma once

#include <glib.h>

typedef struct {
  /* It may define a variable that outlives a launch and can be written. TRUE when in doubt. */
  gboolean has_variables;
  /* The names of CUDA's functions that it may overload, each once. The caller makes the array. */
  GPtrArray *cuda_names;
} CudapipeCodeSurvey;

/* Add what they find in code at file scope, or in a macro's body. Neither may have comments. */
void cudapipe_code_survey (CudapipeCodeSurvey *survey, const char *code);
void cudapipe_code_survey_macro (CudapipeCodeSurvey *survey, const char *body);

/* About how often one call of a function reads the Image that is its first parameter. A loop that
 * does not run to a plain number counts as CUDAPIPE_COUNTLESS_READS, which is also the most. */
#define CUDAPIPE_COUNTLESS_READS 0x100000
guint cudapipe_code_count_reads (const char *code, const char *function);

/* Whether code other than the bodies of these functions may use one of the names, or call one of
 * the functions. Both lists end with NULL. TRUE when in doubt. */
gboolean cudapipe_code_uses_outside (
    const char *code, const char *const *functions, const char *const *names);
