/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An image or a look-up table, loaded from a file. Immutable. */
#pragma once

#include "effects/kernel-abi.h"

#include <gst/gst.h>

typedef struct {
  GBytes *entries;    /* four floats each; an image's rows are dense */
  int width, height;  /* of an image */
  CudapipeLutArg lut; /* of a look-up table, but for the device pointer */
  char *stamp;        /* of its file before it was read, for a table that a parameter holds */
} CudapipeTable;

#define CUDAPIPE_MAX_IMAGE_SIDE 32768
#define CUDAPIPE_MAX_IMAGE_PIXELS (1 << 26)
#define CUDAPIPE_MAX_LUT_1D 65536
#define CUDAPIPE_MAX_LUT_3D 256
#define CUDAPIPE_MAX_TABLE_FILE_SIZE ((gsize) 1 << 30)

/* A PNG or PFM file. Samples are taken as they are stored, with no gamma or profile applied. */
CudapipeTable *cudapipe_table_load_image (const char *path, GError **error);
CudapipeTable *cudapipe_table_load_cube (const char *path, GError **error);
/* A copy of a frame in any RGB format. */
CudapipeTable *cudapipe_table_from_sample (GstSample *sample, GError **error);

/* For the loaders: a table of `n_entries`, which they fill in through `entries`. */
CudapipeTable *cudapipe_table_new (gsize n_entries, float **entries, GError **error);

CudapipeTable *cudapipe_table_ref (CudapipeTable *table);
void cudapipe_table_unref (CudapipeTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeTable, cudapipe_table_unref)
