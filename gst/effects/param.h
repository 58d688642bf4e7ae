/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The things that a user can set on an effect, and their values: as text, and as a kernel sees
 * them. */
#pragma once

#include "effects/table.h"

#include <gst/gst.h>

#define CUDAPIPE_MATRIX_LENGTH 9
#define CUDAPIPE_MAX_ARRAY_LENGTH 256

typedef enum {
  CUDAPIPE_PARAM_FLOAT,
  CUDAPIPE_PARAM_FLOAT2,
  CUDAPIPE_PARAM_INT,
  CUDAPIPE_PARAM_BOOL,
  CUDAPIPE_PARAM_COLOR,
  CUDAPIPE_PARAM_ENUM,
  CUDAPIPE_PARAM_MATRIX,
  CUDAPIPE_PARAM_IMAGE,
  CUDAPIPE_PARAM_LUT,
} CudapipeParamType;

typedef struct {
  double number;
  GArray *numbers;      /* of doubles, for a parameter that has a length */
  char *path;           /* of an image or a table; NULL for none */
  CudapipeTable *table; /* that file, once it is loaded */
} CudapipeValue;

typedef struct {
  CudapipeParamType type;
  guint length; /* the numbers in an array, a float2 or a matrix; 0 for a single value */
  char *name;   /* the property's, with hyphens */
  char *doc;
  CudapipeValue fallback; /* the default */
  double min, max;
  GStrv choices; /* of an enum */
} CudapipeParam;

CudapipeParam *cudapipe_param_ref (CudapipeParam *param);
void cudapipe_param_unref (CudapipeParam *param);
/* As a declaration spells it. */
const char *cudapipe_param_type_name (CudapipeParamType type);
gboolean cudapipe_param_is_file (const CudapipeParam *param);
/* Whether it is made of numbers that its range applies to. */
gboolean cudapipe_param_has_range (const CudapipeParam *param);
/* What is valid, in words. */
char *cudapipe_param_describe (const CudapipeParam *param);

/* Reads `text` as the parameter's type and checks its range. A file is not loaded yet. */
gboolean cudapipe_value_parse (
    const CudapipeParam *param, const char *text, CudapipeValue *value, GError **error);
/* Loads the file that the value names, if it names one. */
gboolean cudapipe_value_load (const CudapipeParam *param, CudapipeValue *value, GError **error);
char *cudapipe_value_format (const CudapipeParam *param, const CudapipeValue *value);
/* Writes the member of Params. Files are left to the launcher. */
void cudapipe_value_pack (const CudapipeParam *param, const CudapipeValue *value, guint8 *member);
/* Gives a cleared value so many numbers. */
double *cudapipe_value_make_numbers (CudapipeValue *value, guint length);
/* Those numbers, or else its single one. */
double *cudapipe_value_get_numbers (const CudapipeValue *value);
/* Replaces what `to` held. */
void cudapipe_value_copy (CudapipeValue *to, const CudapipeValue *from);
void cudapipe_value_clear (CudapipeValue *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeParam, cudapipe_param_unref)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipeValue, cudapipe_value_clear)
