/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/effect-state.h"

#include "render/images.h"
#include "render/results.h"

CudapipeEffectState *
cudapipe_effect_state_new (const CudapipeLink *link)
{
  CudapipeEffectState *state = g_new0 (CudapipeEffectState, 1);

  state->effect = gst_object_ref (link->effect);
  state->declarations = g_strdup (link->kernel->declarations);
  state->n_fields = link->kernel->n_fields;
  for (guint i = 0; i < G_N_ELEMENTS (state->params); i++)
    state->params[i] = g_malloc0 (link->kernel->params_size);
  state->tables = g_new0 (CudapipeTable *, state->n_fields);
  state->areas = g_new0 (CudapipeArea, state->n_fields);
  return state;
}

/* A child object outlives a swap of kernels that have the same properties, but their other members
 * may differ. */
gboolean
cudapipe_effect_state_suits (const CudapipeEffectState *state, const CudapipeLink *link)
{
  return state->effect == link->effect &&
      g_str_equal (state->declarations, link->kernel->declarations);
}

void
cudapipe_effect_state_free (CudapipeEffectState *state, CudapipeWorkspace *workspace)
{
  for (guint i = 0; i < state->n_fields; i++) {
    g_clear_pointer (&state->tables[i], cudapipe_table_unref);
    cudapipe_workspace_release (workspace, &state->areas[i]);
  }
  for (int i = 0; i < 4; i++)
    cudapipe_workspace_release (workspace, &state->histories[i / 2].areas[i % 2]);
  gst_object_unref (state->effect);
  g_free (state->declarations);
  for (guint i = 0; i < G_N_ELEMENTS (state->params); i++)
    g_free (state->params[i]);
  g_free (state->tables);
  g_free (state->areas);
  g_free (state);
}

static gboolean
upload_table (CudapipeEffectState *state, guint field, CudapipeTable *table,
    CudapipeWorkspace *workspace, GError **error)
{
  if (table == state->tables[field])
    return TRUE;
  g_clear_pointer (&state->tables[field], cudapipe_table_unref);
  if (!table)
    return TRUE;
  if (!cudapipe_workspace_upload (workspace, &state->areas[field],
          g_bytes_get_data (table->entries, NULL), g_bytes_get_size (table->entries), error))
    return FALSE;
  state->tables[field] = cudapipe_table_ref (table);
  return TRUE;
}

void
cudapipe_effect_state_forget_history (CudapipeEffectState *state)
{
  state->histories[0].width = state->histories[1].width = 0;
}

static gboolean
advance_history (CudapipeEffectState *state, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, CudapipeImageArg *previous, GError **error)
{
  const GstVideoRectangle *size = &frame->request->placement.target;
  CudapipeHistory *history = &state->histories[frame->request->field == CUDAPIPE_PARITY_BOTTOM];
  CudapipePicture picture = { cudapipe_format_of_float4 (), size->w, size->h };
  gboolean has_last = history->width == size->w && history->height == size->h;
  guint64 planes[4];
  gint32 pitches[4];

  *history = (CudapipeHistory){ { history->areas[1], history->areas[0] } };
  if (!cudapipe_workspace_reserve (workspace, &history->areas[0],
          cudapipe_picture_lay_out (&picture, 0, planes, pitches), error))
    return FALSE;
  history->width = size->w;
  history->height = size->h;
  state->kept = history->areas[0].pointer;
  *previous = (CudapipeImageArg){ history->areas[has_last].pointer, pitches[0], size->w, size->h };
  return TRUE;
}

static gboolean
fill_field (CudapipeEffectState *state, guint link, guint index, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, GError **error)
{
  const CudapipeField *field = &frame->chain->links[link].kernel->fields[index];
  const CudapipeTable *table = state->tables[index];
  gpointer member = state->params[0] + field->offset;

  if (field->kind == CUDAPIPE_FIELD_IMAGE && table) {
    *(CudapipeImageArg *) member = (CudapipeImageArg){ state->areas[index].pointer,
      table->width * 16, table->width, table->height };
  } else if (field->kind == CUDAPIPE_FIELD_LUT && table) {
    *(CudapipeLutArg *) member = table->lut;
    ((CudapipeLutArg *) member)->entries = state->areas[index].pointer;
  } else if (field->kind == CUDAPIPE_FIELD_REGIONS) {
    *(CudapipeRegionsArg *) member = frame->regions;
  } else if (field->kind == CUDAPIPE_FIELD_RESULT) {
    *(guint64 *) member = frame->results + cudapipe_results_offset (frame->chain, link, index);
  } else if (field->kind == CUDAPIPE_FIELD_PREVIOUS) {
    return advance_history (state, frame, workspace, member, error);
  }
  return TRUE;
}

/* A kernel that is given one field sees its previous frame and its regions in that field's rows. */
static void
narrow_params (CudapipeEffectState *state, const CudapipeKernel *kernel,
    const CudapipeEffectFrame *frame, CudapipeParity parity)
{
  memcpy (state->params[parity], state->params[0], kernel->params_size);
  for (guint i = 0; i < kernel->n_fields; i++) {
    gpointer member = state->params[parity] + kernel->fields[i].offset;
    CudapipeImageArg *image = member;

    if (kernel->fields[i].kind == CUDAPIPE_FIELD_REGIONS) {
      *(CudapipeRegionsArg *) member = frame->field_regions;
    } else if (kernel->fields[i].kind == CUDAPIPE_FIELD_PREVIOUS) {
      image->rows += parity == CUDAPIPE_PARITY_BOTTOM ? image->pitch : 0;
      image->height = (image->height + (parity == CUDAPIPE_PARITY_TOP)) / 2;
      image->pitch *= 2;
    }
  }
}

gboolean
cudapipe_effect_state_advance (CudapipeEffectState *state, guint link,
    const CudapipeEffectFrame *frame, CudapipeWorkspace *workspace, GError **error)
{
  g_autofree CudapipeTable **tables = g_new0 (CudapipeTable *, state->n_fields);
  gboolean ok = TRUE;

  cudapipe_link_snapshot (&frame->chain->links[link], frame->stream_time, state->params[0], tables);
  for (guint i = 0; i < state->n_fields; i++) {
    g_autoptr (CudapipeTable) table = tables[i];
    ok = ok && upload_table (state, i, table, workspace, error) &&
        fill_field (state, link, i, frame, workspace, error);
  }
  if (frame->request->interlaced && frame->chain->links[link].kernel->by_field) {
    narrow_params (state, frame->chain->links[link].kernel, frame, CUDAPIPE_PARITY_TOP);
    narrow_params (state, frame->chain->links[link].kernel, frame, CUDAPIPE_PARITY_BOTTOM);
  }
  return ok;
}
