/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers questions about a kernel's C++ from its tokens, without a compiler. */
#pragma once

#include <glib.h>

/* Splits code that has no comments into words and single marks. */
GStrv cudapipe_code_split (const char *code);

/* Whether code at file scope may define a variable that outlives a launch and can be written.
 * TRUE when in doubt. */
gboolean cudapipe_code_has_variables (GStrv tokens);
