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

/* Whether code other than the bodies of these functions may use one of the names, or call one of
 * the functions. Both lists end with NULL. TRUE when in doubt. */
gboolean cudapipe_code_uses_outside (
    const char *code, const char *const *functions, const char *const *names);
