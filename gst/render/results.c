/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/results.h"

#include "memory/pinned-memory.h"

static gsize
value_size (const CudapipeField *field)
{
  return field->result_type == G_TYPE_UINT64 ? 8 : 4;
}

gsize
cudapipe_results_offset (const CudapipeChain *chain, guint link, guint field)
{
  gsize offset = 0;

  for (guint i = 0; i <= link && i < chain->n_links; i++) {
    const CudapipeKernel *kernel = chain->links[i].kernel;
    for (guint j = 0; j < (i == link ? field : kernel->n_fields); j++) {
      const CudapipeField *before = &kernel->fields[j];
      if (before->kind == CUDAPIPE_FIELD_RESULT)
        offset += GST_ROUND_UP_16 (value_size (before) * MAX (before->result_count, 1));
    }
  }
  return offset;
}

static GValue
read_number (GType type, gconstpointer data)
{
  GValue value = G_VALUE_INIT;

  g_value_init (&value, type);
  if (type == G_TYPE_INT)
    g_value_set_int (&value, *(const gint32 *) data);
  else if (type == G_TYPE_UINT)
    g_value_set_uint (&value, *(const guint32 *) data);
  else if (type == G_TYPE_UINT64)
    g_value_set_uint64 (&value, *(const guint64 *) data);
  else
    g_value_set_float (&value, *(const float *) data);
  return value;
}

static GValue
read_field (const CudapipeField *field, const guint8 *data)
{
  GValue array = G_VALUE_INIT;

  if (field->result_count == 0)
    return read_number (field->result_type, data);
  gst_value_array_init (&array, field->result_count);
  for (guint i = 0; i < field->result_count; i++) {
    GValue number = read_number (field->result_type, data + i * value_size (field));
    gst_value_array_append_and_take_value (&array, &number);
  }
  return array;
}

/* Effects in two elements may have one name. The later gets a number, as within a chain. */
static void
add_effect (GstStructure *results, const char *effect, const GstStructure *values)
{
  g_autofree char *name =
      cudapipe_number_name (effect, (CudapipeNameIsTaken) gst_structure_has_field, results);

  gst_structure_set (results, name, GST_TYPE_STRUCTURE, values, NULL);
}

gboolean
cudapipe_results_read (
    const CudapipeChain *chain, GstMemory *block, GstStructure *results, GError **error)
{
  const guint8 *data = cudapipe_pinned_memory_get_data (block);

  if (!cudapipe_fence_wait_on_host (cudapipe_memory_get_fence (block), GST_MAP_READ, error))
    return FALSE;
  for (guint link = 0; link < chain->n_links; link++) {
    const CudapipeKernel *kernel = chain->links[link].kernel;
    g_autoptr (GstStructure) values = gst_structure_new_empty ("results");

    for (guint i = 0; i < kernel->n_fields; i++) {
      if (kernel->fields[i].kind != CUDAPIPE_FIELD_RESULT)
        continue;
      GValue value =
          read_field (&kernel->fields[i], data + cudapipe_results_offset (chain, link, i));
      gst_structure_take_value (values, kernel->fields[i].name, &value);
    }
    if (gst_structure_n_fields (values))
      add_effect (results, GST_OBJECT_NAME (chain->links[link].effect), values);
  }
  return TRUE;
}
