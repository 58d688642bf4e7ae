/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The results meta and message, which carry what effects have measured in a frame. */
#include "stage/metas.h"

#include "render/results.h"

#include <cudapipe/meta.h>

#define RESULTS_NAME "cudapipe-results"

/* The numbers are read from the memory only when someone asks, so nothing waits for them before. */
typedef struct {
  GstMeta meta;
  CudapipeChain *chain;
  GstMemory *memory;
} ResultsMeta;

typedef struct {
  GstElement *element; /* which outlasts the work in its queue */
  CudapipeChain *chain;
  GstMemory *memory;
  GstClockTime timestamp;
} Delivery;

static const GstMetaInfo *results_info;

void
cudapipe_add_results_meta (GstBuffer *buffer, CudapipeChain *chain, GstMemory *memory)
{
  ResultsMeta *meta = (ResultsMeta *) gst_buffer_add_meta (buffer, results_info, NULL);

  meta->chain = cudapipe_chain_ref (chain);
  meta->memory = gst_memory_ref (memory);
}

static gboolean
init_results (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  return TRUE;
}

static void
free_results (GstMeta *meta, GstBuffer *buffer)
{
  cudapipe_chain_unref (((ResultsMeta *) meta)->chain);
  gst_memory_unref (((ResultsMeta *) meta)->memory);
}

static gboolean
copy_results (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  cudapipe_add_results_meta (to, ((ResultsMeta *) meta)->chain, ((ResultsMeta *) meta)->memory);
  return TRUE;
}

void
cudapipe_register_metas (void)
{
  static const char *no_tags[] = { NULL };

  if (g_once_init_enter (&results_info)) {
    cudapipe_register_letterbox_meta ();
    g_once_init_leave (&results_info,
        gst_meta_register (gst_meta_api_type_register ("CudapipeResultsMetaAPI", no_tags),
            "CudapipeResultsMeta", sizeof (ResultsMeta), init_results, free_results, copy_results));
  }
}

/* Posts a frame's results, unless the frame has failed. The streaming thread reports that. */
static void
post_results (gpointer data)
{
  g_autofree Delivery *delivery = data;
  g_autoptr (CudapipeChain) chain = delivery->chain;
  g_autoptr (GstMemory) memory = delivery->memory;
  g_autoptr (GstStructure) results =
      gst_structure_new (RESULTS_NAME, "timestamp", GST_TYPE_CLOCK_TIME, delivery->timestamp, NULL);

  if (cudapipe_results_read (chain, memory, results, NULL))
    gst_element_post_message (delivery->element,
        gst_message_new_element (GST_OBJECT (delivery->element), g_steal_pointer (&results)));
}

void
cudapipe_post_results (GstElement *element, GstClockTime timestamp, CudapipeChain *chain,
    GstMemory *memory, CudapipeWorkQueue *queue, CudapipeMark *end)
{
  Delivery delivery = { element, cudapipe_chain_ref (chain), gst_memory_ref (memory), timestamp };

  cudapipe_work_queue_add (queue, end, post_results, g_memdup2 (&delivery, sizeof delivery));
}

GstStructure *
cudapipe_buffer_get_results (GstBuffer *buffer, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  g_autoptr (GstStructure) results = gst_structure_new_empty (RESULTS_NAME);
  gpointer state = NULL;

  cudapipe_register_metas ();
  for (GstMeta *meta;
       (meta = gst_buffer_iterate_meta_filtered (buffer, &state, results_info->api));) {
    if (!cudapipe_results_read (
            ((ResultsMeta *) meta)->chain, ((ResultsMeta *) meta)->memory, results, error))
      return NULL;
  }
  if (gst_structure_n_fields (results))
    return g_steal_pointer (&results);
  g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_MISUSE,
      "The buffer has no results: no effect on its way declared a //!result.");
  return NULL;
}
