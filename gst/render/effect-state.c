/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/effect-state.h"

#include "render/images.h"
#include "render/results.h"

static CudapipeEffectState *
new_state (const CudapipeLink *link)
{
  CudapipeEffectState *state = g_new0 (CudapipeEffectState, 1);

  state->effect = gst_object_ref (link->effect);
  state->declarations = g_strdup (link->kernel->declarations);
  state->n_fields = link->kernel->n_fields;
  for (guint i = 0; i < G_N_ELEMENTS (state->params); i++)
    state->params[i] = g_malloc0 (link->kernel->params_size);
  state->tables = g_new0 (CudapipeTable *, state->n_fields);
  state->areas = g_new0 (CudapipeArea, state->n_fields);
  state->histories = g_new0 (CudapipeHistory, 2 * (gsize) state->n_fields);
  return state;
}

/* A child object outlives a swap of kernels that have the same properties, but their other members
 * may differ. */
static gboolean
suits (const CudapipeEffectState *state, const CudapipeLink *link)
{
  return state->effect == link->effect &&
      g_str_equal (state->declarations, link->kernel->declarations);
}

static void
free_state (CudapipeEffectState *state, CudapipeWorkspace *workspace)
{
  for (guint i = 0; i < state->n_fields; i++) {
    g_clear_pointer (&state->tables[i], cudapipe_table_unref);
    cudapipe_workspace_release (workspace, &state->areas[i]);
  }
  for (guint i = 0; i < 4 * state->n_fields; i++)
    cudapipe_workspace_release (workspace, &state->histories[i / 2].areas[i % 2]);
  cudapipe_workspace_release (workspace, &state->blank);
  g_free (state->histories);
  gst_object_unref (state->effect);
  g_free (state->declarations);
  for (guint i = 0; i < G_N_ELEMENTS (state->params); i++)
    g_free (state->params[i]);
  g_free (state->tables);
  g_free (state->areas);
  g_free (state);
}

void
cudapipe_effect_states_follow (
    GPtrArray *states, const CudapipeChain *chain, CudapipeWorkspace *workspace)
{
  guint n_links = chain ? chain->n_links : 0;

  for (guint link = 0; link < n_links; link++) {
    guint old = link;

    while (old < states->len && !suits (states->pdata[old], &chain->links[link]))
      old++;
    gpointer state =
        old < states->len ? g_ptr_array_steal_index (states, old) : new_state (&chain->links[link]);
    g_ptr_array_insert (states, (int) link, state);
  }
  while (states->len > n_links)
    free_state (g_ptr_array_steal_index (states, n_links), workspace);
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
  for (guint i = 0; i < 2 * state->n_fields; i++)
    state->histories[i].width = 0;
}

static CudapipeHistory *
history_of (const CudapipeEffectState *state, guint field)
{
  return &state->histories[2 * field + state->parity];
}

CUdeviceptr
cudapipe_effect_state_find_kept (const CudapipeEffectState *state, const CudapipeKernel *kernel,
    const CudapipeImage *image, gboolean of_last_frame)
{
  const CudapipeField *field = image->buffer ? image->buffer : kernel->fields;

  while (!image->buffer && field->kind != CUDAPIPE_FIELD_PREVIOUS)
    field++;
  const CudapipeHistory *history = history_of (state, field - kernel->fields);
  return of_last_frame && history->is_first ? 0 : history->areas[of_last_frame].pointer;
}

static gboolean
has_last_frame (const CudapipeHistory *history, const CudapipePicture *picture)
{
  return history->width == picture->width && history->height == picture->height;
}

static void
take_turns (CudapipeHistory *history)
{
  *history = (CudapipeHistory){ { history->areas[1], history->areas[0] } };
}

/* The plan says whether the effect's input is kept as floats, or as the stream has it. */
static const CudapipePicture *
find_kept_input (const CudapipePlan *plan, guint link)
{
  const CudapipeImage *image = cudapipe_plan_image (plan, 0);

  while (image->kind != CUDAPIPE_IMAGE_KEPT || image->link != link || image->buffer)
    image++;
  return &image->picture;
}

static gboolean
advance_previous (CudapipeHistory *history, const CudapipePicture *picture,
    CudapipeWorkspace *workspace, CudapipeImageArg *previous, GError **error)
{
  gboolean is_native = picture->format.packing != CUDAPIPE_PACKING_FLOAT;
  gboolean has_last = has_last_frame (history, picture) && history->is_native == is_native;
  guint64 planes[4];
  gint32 pitches[4];

  take_turns (history);
  if (!cudapipe_workspace_reserve (workspace, &history->areas[0],
          cudapipe_picture_lay_out (picture, 0, planes, pitches), error))
    return FALSE;
  history->width = picture->width;
  history->height = picture->height;
  history->is_native = is_native;
  history->is_first = !has_last;
  *previous = (CudapipeImageArg){ history->areas[has_last].pointer, pitches[0], picture->width,
    picture->height, is_native };
  return TRUE;
}

static gboolean
reserve_zeros (CudapipeWorkspace *workspace, CudapipeArea *area, gsize size, GError **error)
{
  return cudapipe_workspace_reserve (workspace, area, size, error) &&
      CUDAPIPE_CALL (error, cuMemsetD8Async, area->pointer, 0, size, workspace->stream->handle);
}

/* A kept buffer's function reads the last frame's image and writes another. A buffer with no
 * function has only one image. */
static gboolean
advance_kept_buffer (CudapipeHistory *history, const CudapipeBuffer *buffer,
    CudapipePicture picture, CudapipeWorkspace *workspace, GError **error)
{
  gboolean has_last = has_last_frame (history, &picture);
  guint64 planes[4];
  gint32 pitches[4];
  gsize size = cudapipe_picture_lay_out (&picture, 0, planes, pitches);

  if (buffer->has_function)
    take_turns (history);
  if (!cudapipe_workspace_reserve (workspace, &history->areas[0], size, error) ||
      (!has_last && !reserve_zeros (workspace, &history->areas[buffer->has_function], size, error)))
    return FALSE;
  history->width = picture.width;
  history->height = picture.height;
  return TRUE;
}

/* Rounds outwards, so that what hides a box still hides all of it. */
static void
scale_span (gint32 *start, gint32 *length, int to, int from)
{
  int end = gst_util_uint64_scale_int_ceil (*start + *length, to, from);

  *start = gst_util_uint64_scale_int (*start, to, from);
  *length = end - *start;
}

static int
find_class (const CudapipeKernel *kernel, GQuark label)
{
  for (int i = 0; label && kernel->classes[i]; i++) {
    if (g_str_equal (kernel->classes[i], g_quark_to_string (label)))
      return i;
  }
  return -1;
}

/* Uploads the regions' boxes, in the rows of the picture that the kernel sees, and after them their
 * classes. */
static gboolean
upload_regions (CudapipeArea *area, guint link, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, CudapipeRegionsArg *regions, GError **error)
{
  const CudapipeRequest *request = frame->request;
  const CudapipeKernel *kernel = frame->chain->links[link].kernel;
  GstVideoRectangle seen = cudapipe_plan_input_size (request, frame->chain, link + 1);
  guint count = frame->regions ? frame->regions->len : 0;
  gsize size = count * (sizeof (CudapipeBox) + sizeof (gint32));
  g_autofree CudapipeBox *boxes = g_malloc (size);

  for (guint i = 0; i < count; i++) {
    const CudapipeLabelledBox *region = &g_array_index (frame->regions, CudapipeLabelledBox, i);

    boxes[i] = region->box;
    scale_span (&boxes[i].x, &boxes[i].width, seen.w, request->placement.target.w);
    scale_span (&boxes[i].y, &boxes[i].height, seen.h, request->placement.target.h);
    if (request->field || (request->interlaced && kernel->by_field))
      scale_span (&boxes[i].y, &boxes[i].height, 1, 2);
    ((gint32 *) (boxes + count))[i] = find_class (kernel, region->label);
  }
  if (!cudapipe_workspace_upload (workspace, area, boxes, size, error))
    return FALSE;
  *regions = (CudapipeRegionsArg){ area->pointer, count };
  return TRUE;
}

static CudapipeImageArg
find_input (const GArray *inputs, const char *name)
{
  for (guint i = 0; inputs && i < inputs->len; i++) {
    if (g_str_equal (g_array_index (inputs, CudapipeNamedImage, i).name, name))
      return g_array_index (inputs, CudapipeNamedImage, i).image;
  }
  return (CudapipeImageArg){ 0 };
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
  } else if (field->kind == CUDAPIPE_FIELD_INPUT) {
    *(CudapipeImageArg *) member = find_input (frame->inputs, field->name);
  } else if (field->kind == CUDAPIPE_FIELD_REGIONS) {
    return upload_regions (&state->areas[index], link, frame, workspace, member, error);
  } else if (field->kind == CUDAPIPE_FIELD_RESULT) {
    *(guint64 *) member = frame->results + cudapipe_results_offset (frame->chain, link, index);
  } else if (field->kind == CUDAPIPE_FIELD_PREVIOUS) {
    return advance_previous (
        history_of (state, index), find_kept_input (frame->plan, link), workspace, member, error);
  } else if (field->kind == CUDAPIPE_FIELD_BUFFER && field->buffer.keep) {
    return advance_kept_buffer (history_of (state, index), &field->buffer,
        cudapipe_plan_buffer_picture (frame->request, frame->chain, link, &field->buffer),
        workspace, error);
  } else if (field->kind == CUDAPIPE_FIELD_BUFFER && !state->blank.pointer) {
    return reserve_zeros (workspace, &state->blank, 4 * sizeof (float), error);
  }
  return TRUE;
}

void
cudapipe_image_arg_narrow (CudapipeImageArg *image, CudapipeParity parity)
{
  if (parity == CUDAPIPE_PARITY_NONE)
    return;
  image->rows += parity == CUDAPIPE_PARITY_BOTTOM ? image->pitch : 0;
  image->height = (image->height + (parity == CUDAPIPE_PARITY_TOP)) / 2;
  image->pitch *= 2;
}

/* A kernel that is given one field sees its previous frame and its inputs in that field's rows. */
static void
narrow_params (CudapipeEffectState *state, const CudapipeKernel *kernel, CudapipeParity parity)
{
  memcpy (state->params[parity], state->params[0], kernel->params_size);
  for (guint i = 0; i < kernel->n_fields; i++) {
    if (kernel->fields[i].kind == CUDAPIPE_FIELD_PREVIOUS ||
        kernel->fields[i].kind == CUDAPIPE_FIELD_INPUT)
      cudapipe_image_arg_narrow (
          (gpointer) (state->params[parity] + kernel->fields[i].offset), parity);
  }
}

static gboolean
advance (CudapipeEffectState *state, guint link, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, GError **error)
{
  g_autofree CudapipeTable **tables = g_new0 (CudapipeTable *, state->n_fields);
  gboolean ok = TRUE;

  state->parity = frame->request->field == CUDAPIPE_PARITY_BOTTOM;
  cudapipe_link_snapshot (&frame->chain->links[link], frame->stream_time, state->params[0], tables);
  for (guint i = 0; i < state->n_fields; i++) {
    g_autoptr (CudapipeTable) table = tables[i];
    ok = ok && upload_table (state, i, table, workspace, error) &&
        fill_field (state, link, i, frame, workspace, error);
  }
  if (frame->request->interlaced && frame->chain->links[link].kernel->by_field) {
    narrow_params (state, frame->chain->links[link].kernel, CUDAPIPE_PARITY_TOP);
    narrow_params (state, frame->chain->links[link].kernel, CUDAPIPE_PARITY_BOTTOM);
  }
  return ok;
}

gboolean
cudapipe_effect_states_advance (GPtrArray *states, const CudapipeEffectFrame *frame,
    CudapipeWorkspace *workspace, GError **error)
{
  for (guint link = 0; link < states->len; link++) {
    if (!advance (states->pdata[link], link, frame, workspace, error))
      return FALSE;
  }
  return TRUE;
}
