/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory of an image or a look-up table, which its loader fills in. */
#include "effects/table.h"

#include "cuda/fail.h"

CudapipeTable *
cudapipe_table_new (gsize n_entries, float **entries, GError **error)
{
  gsize size = n_entries * 4 * sizeof (float);

  *entries = g_try_malloc (size);
  if (!*entries) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT,
        "there is no memory for a table of %" G_GSIZE_FORMAT " bytes", size);
    return NULL;
  }

  CudapipeTable *table = g_atomic_rc_box_new0 (CudapipeTable);
  table->entries = g_bytes_new_take (*entries, size);
  return table;
}

CudapipeTable *
cudapipe_table_ref (CudapipeTable *table)
{
  return g_atomic_rc_box_acquire (table);
}

static void
clear_table (gpointer table)
{
  g_bytes_unref (((CudapipeTable *) table)->entries);
  g_free (((CudapipeTable *) table)->stamp);
}

void
cudapipe_table_unref (CudapipeTable *table)
{
  if (table)
    g_atomic_rc_box_release_full (table, clear_table);
}
