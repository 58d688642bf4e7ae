/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has cudamix's kernels loaded before a frame needs them. They depend on the output, the chain, and
 * the kinds of picture on the pads. The list of those is only made anew when a new kind arrives, so
 * a pad that leaves, or that comes back, costs no compile. */
#include "elements/mix/mix.h"

#include "render/program.h"
#include "stage/stats.h"

static void
add_picture (GArray *pictures, const CudapipePicture *picture)
{
  if (picture->width && !cudapipe_pictures_include (pictures, picture))
    g_array_append_vals (pictures, picture, 1);
}

static gboolean
has_all (const GArray *pictures, const CudapipePicture *wanted, guint n_wanted)
{
  for (guint i = 0; i < n_wanted; i++) {
    if (!cudapipe_pictures_include (pictures, &wanted[i]))
      return FALSE;
  }
  return pictures != NULL;
}

/* Under the object lock. */
static void
include_pictures (CudapipeMix *self, const CudapipePicture *wanted, guint n_wanted)
{
  if (has_all (self->setup.pictures, wanted, n_wanted))
    return;

  GArray *pictures = g_array_new (FALSE, FALSE, sizeof (CudapipePicture));
  for (guint i = 0; i < n_wanted; i++)
    add_picture (pictures, &wanted[i]);
  for (const GList *item = GST_ELEMENT (self)->sinkpads; item; item = item->next) {
    CudapipeMixPad *pad = item->data;
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));

    add_picture (pictures, &pad->pictures[0]);
    add_picture (pictures, &pad->pictures[1]);
  }
  g_clear_pointer (&self->setup.pictures, g_array_unref);
  self->setup.pictures = pictures;
  self->n_lists++;
}

/* Compiles may end in any order. */
static void
note_loaded (CudapipeMix *self, GArray *pictures, guint number)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  if (number <= self->loaded_number)
    return;
  g_clear_pointer (&self->loaded_pictures, g_array_unref);
  self->loaded_pictures = g_array_ref (pictures);
  self->loaded_number = number;
}

/* Does nothing before the first frame, when the output and the other pads are still unknown. */
static gboolean
preload (CudapipeMix *self, CudapipeChain *chain, GError **error)
{
  g_autoptr (CudapipeContext) context = cudapipe_stage_get_context (&self->stage);
  guint n_compiles = 0;

  GST_OBJECT_LOCK (self);
  CudapipeMixSetup setup = self->setup;
  g_autoptr (GArray) pictures = setup.out.width ? g_array_ref (setup.pictures) : NULL;
  guint number = self->n_lists;
  GST_OBJECT_UNLOCK (self);

  if (!context || !pictures)
    return TRUE;
  setup.chain = chain;
  gboolean loaded = cudapipe_mixer_preload (context, &setup, &n_compiles, error);
  cudapipe_stats_count_compiles (&self->stage, n_compiles);
  if (loaded)
    note_loaded (self, pictures, number);
  return loaded;
}

gboolean
cudapipe_mix_prepare_chain (GstElement *element, CudapipeChain *chain, GError **error)
{
  g_autoptr (CudapipeContext) context = cudapipe_context_get_for_element (element, error);

  if (!context)
    return FALSE;
  CudapipeTarget target = cudapipe_target_of_context (context);
  return cudapipe_compiler_is_available (&target, error) &&
      cudapipe_check_chain (context, chain, error) &&
      preload (CUDAPIPE_MIX (element), chain, error);
}

gboolean
cudapipe_mix_prepare_caps (CudapipeMix *self, CudapipeMixPad *pad, GstCaps *caps, GError **error)
{
  g_autoptr (CudapipeChain) chain = cudapipe_chain_editor_get_chain (self->editor);
  g_auto (CudapipePadFormat) format = { 0 };

  if (!cudapipe_pad_format_init (&format, caps, error))
    return FALSE;
  GST_OBJECT_LOCK (pad);
  pad->pictures[1] = format.picture;
  GST_OBJECT_UNLOCK (pad);

  GST_OBJECT_LOCK (self);
  include_pictures (self, &format.picture, 1);
  gboolean is_loaded = has_all (self->loaded_pictures, &format.picture, 1);
  GST_OBJECT_UNLOCK (self);
  return is_loaded || preload (self, chain, error);
}

gboolean
cudapipe_mix_prepare_frame (CudapipeMix *self, CudapipeChain *chain, gboolean interlaced,
    const GArray *pictures, GError **error)
{
  const CudapipePicture *wanted = (const CudapipePicture *) pictures->data;
  gboolean has_new_pictures = FALSE;
  guint n_compiles = 0;

  for (guint i = 0; i < pictures->len; i++)
    has_new_pictures |= !cudapipe_mixer_can_draw (self->mixer, &wanted[i]);

  GST_OBJECT_LOCK (self);
  include_pictures (self, wanted, pictures->len);
  self->setup.out = self->out.picture;
  self->setup.interlaced = interlaced;
  CudapipeMixSetup setup = self->setup;
  guint number = self->n_lists;
  /* Another input may be waiting for the newest list's kernels. */
  if (has_all (self->loaded_pictures, wanted, pictures->len)) {
    setup.pictures = self->loaded_pictures;
    number = self->loaded_number;
  }
  g_autoptr (GArray) held = g_array_ref (setup.pictures);
  GST_OBJECT_UNLOCK (self);

  setup.chain = chain;
  gboolean prepared =
      cudapipe_mixer_prepare (self->mixer, &setup, has_new_pictures, &n_compiles, error);
  if (n_compiles)
    cudapipe_stats_count_compiles (&self->stage, n_compiles);
  if (prepared && has_new_pictures)
    note_loaded (self, held, number);
  return prepared;
}
