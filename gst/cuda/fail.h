/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Failing with an error in one expression. */
#pragma once

#include <cudapipe/error.h>

/* Sets the error and gives FALSE. A macro, so that static analysis sees the value. */
#define CUDAPIPE_FAIL(error, code, ...) \
  (g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_##code, __VA_ARGS__), FALSE)
