/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image or a look-up table, loaded from a file. Immutable. */
#pragma once

#include "compute/kernel-abi.h"

typedef struct {
  GBytes *entries;    /* four floats each; an image's rows are dense */
  int width, height;  /* of an image */
  CudapipeLutArg lut; /* of a look-up table, but for the device pointer */
} CudapipeTable;

CudapipeTable *cudapipe_table_ref (CudapipeTable *table);
void cudapipe_table_unref (CudapipeTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeTable, cudapipe_table_unref)
