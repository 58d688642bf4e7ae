/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows the effects of a chain as an element's GstChildProxy children. */
#include "stage/effect-children.h"

#include "cuda/fail.h"

#define MAX_MISSING 16

struct CudapipeEffectChildren {
  GstElement *element;

  GMutex lock;
  CudapipeChain *chain;
  GPtrArray *missing; /* names */
};

static GQuark
children_quark (void)
{
  return g_quark_from_static_string ("cudapipe-effect-children");
}

static CudapipeEffectChildren *
children_of (GstChildProxy *proxy)
{
  return g_object_get_qdata (G_OBJECT (proxy), children_quark ());
}

static guint
get_children_count (GstChildProxy *proxy)
{
  CudapipeEffectChildren *self = children_of (proxy);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->chain->n_links;
}

static GObject *
get_child_by_index (GstChildProxy *proxy, guint index)
{
  CudapipeEffectChildren *self = children_of (proxy);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return index < self->chain->n_links ? gst_object_ref (self->chain->links[index].effect) : NULL;
}

static GObject *
get_child_by_name (GstChildProxy *proxy, const char *name)
{
  CudapipeEffectChildren *self = children_of (proxy);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstObject *child = cudapipe_chain_find (self->chain, name);

  if (child)
    return gst_object_ref (child);
  if (self->missing->len < MAX_MISSING &&
      !g_ptr_array_find_with_equal_func (self->missing, name, g_str_equal, NULL))
    g_ptr_array_add (self->missing, g_utf8_make_valid (name, -1));
  return NULL;
}

void
cudapipe_effect_children_proxy_init (GstChildProxyInterface *interface)
{
  interface->get_children_count = get_children_count;
  interface->get_child_by_index = get_child_by_index;
  interface->get_child_by_name = get_child_by_name;
}

static gboolean
holds (const CudapipeChain *chain, GstObject *effect)
{
  return cudapipe_chain_find (chain, GST_OBJECT_NAME (effect)) == effect;
}

static CudapipeChain *
exchange_chain (CudapipeEffectChildren *self, CudapipeChain *chain)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  CudapipeChain *old = self->chain;

  self->chain = cudapipe_chain_ref (chain);
  for (guint i = self->missing->len; i-- > 0;) {
    if (cudapipe_chain_find (chain, self->missing->pdata[i]))
      g_ptr_array_remove_index (self->missing, i);
  }
  return old;
}

void
cudapipe_effect_children_show (CudapipeEffectChildren *self, CudapipeChain *chain)
{
  g_autoptr (CudapipeChain) old = exchange_chain (self, chain);
  g_autoptr (CudapipeChain) new = cudapipe_chain_ref (chain);
  g_autoptr (GPtrArray) removed = g_ptr_array_new ();
  g_autoptr (GPtrArray) added = g_ptr_array_new ();

  /* Parents change before any signal, since a handler may change the chain again. */
  for (guint i = 0; i < old->n_links; i++) {
    if (!holds (new, old->links[i].effect)) {
      gst_object_unparent (old->links[i].effect);
      g_ptr_array_add (removed, old->links[i].effect);
    }
  }
  for (guint i = 0; i < new->n_links; i++) {
    if (!holds (old, new->links[i].effect)) {
      gst_object_set_parent (new->links[i].effect, GST_OBJECT (self->element));
      g_ptr_array_add (added, new->links[i].effect);
    }
  }

  GstChildProxy *proxy = GST_CHILD_PROXY (self->element);
  for (guint i = 0; i < removed->len; i++)
    gst_child_proxy_child_removed (proxy, removed->pdata[i], GST_OBJECT_NAME (removed->pdata[i]));
  for (guint i = 0; i < added->len; i++)
    gst_child_proxy_child_added (proxy, added->pdata[i], GST_OBJECT_NAME (added->pdata[i]));
}

static char *
describe_missing (CudapipeEffectChildren *self, gboolean forget)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->missing->len == 0)
    return NULL;

  GString *text = g_string_new ("there is no effect named ");
  for (guint i = 0; i < self->missing->len; i++)
    g_string_append_printf (text, "%s\"%s\"", i ? " or " : "", (char *) self->missing->pdata[i]);
  g_string_append (text, self->chain->n_links ? "; the chain has " : "; the chain is empty");
  for (guint i = 0; i < self->chain->n_links; i++)
    g_string_append_printf (text, "%s%s", i ? ", " : "", self->chain->links[i].effect->name);
  if (forget)
    g_ptr_array_set_size (self->missing, 0);
  return g_string_free (text, FALSE);
}

gboolean
cudapipe_effect_children_report_missing (CudapipeEffectChildren *self, GError **error)
{
  gboolean awaited = g_signal_has_handler_pending (
      self->element, g_signal_lookup ("child-added", GST_TYPE_CHILD_PROXY), 0, FALSE);
  g_autofree char *message = describe_missing (self, !awaited);

  if (message && awaited)
    return CUDAPIPE_FAIL (error, EFFECT, "%s", message);
  if (message)
    GST_ELEMENT_WARNING (self->element, RESOURCE, SETTINGS, ("%s", message), (NULL));
  return TRUE;
}

CudapipeEffectChildren *
cudapipe_effect_children_new (GstElement *element, CudapipeChain *chain)
{
  CudapipeEffectChildren *self = g_new0 (CudapipeEffectChildren, 1);

  self->element = element;
  self->chain = cudapipe_chain_ref (chain);
  self->missing = g_ptr_array_new_with_free_func (g_free);
  g_mutex_init (&self->lock);
  g_object_set_qdata (G_OBJECT (element), children_quark (), self);
  return self;
}

void
cudapipe_effect_children_free (CudapipeEffectChildren *self)
{
  for (guint i = 0; i < self->chain->n_links; i++)
    gst_object_unparent (self->chain->links[i].effect);
  cudapipe_chain_unref (self->chain);
  g_ptr_array_unref (self->missing);
  g_mutex_clear (&self->lock);
  g_free (self);
}
