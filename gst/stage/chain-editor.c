/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps an element's chain of effects in step with its properties and with the files that it
 * watches. An edit shows in the properties and children at once. A thread of the editor's compiles
 * it, and then gives it to the frames, or undoes it. */
#include "stage/chain-editor.h"

#include "cuda/debug.h"
#include "effects/effect.h"
#include "stage/effect-children.h"

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-edit", "Changes to a chain of effects")

/* Polling needs no main loop, and sees saves by rename, through links and on network shares. */
#define WATCH_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

enum {
  PROP_EFFECTS,
  PROP_KERNEL,
  PROP_KERNEL_SOURCE,
  PROP_WATCH,
};

/* A chain, and what it was made from. */
typedef struct {
  CudapipeChainSettings settings;
  CudapipeChain *chain;
  CudapipeStamps *stamps;
} Version;

struct CudapipeChainEditor {
  GstElement *element;
  CudapipeChainPrepare prepare;
  CudapipeEffectChildren *children;

  /* Held through an edit, signals included, but never through a compile or by get_chain. */
  GRecMutex edit_lock;
  Version shown;   /* what the properties and the children say */
  Version running; /* the last that compiled; only while started */
  gboolean started;
  gboolean unread;        /* the shown settings have yet to be read without an error */
  gboolean text_is_new;   /* and `effects` is among them */
  gboolean files_changed; /* since they were last read for a watched chain */

  GMutex lock;
  GCond wake;
  CudapipeChain *next_frame;
  gboolean watch, edited, stopping;
  GThread *thread;
};

static void
clear_version (Version *version)
{
  g_free (version->settings.effects);
  g_free (version->settings.kernel);
  g_free (version->settings.kernel_source);
  cudapipe_chain_unref (version->chain);
  g_clear_pointer (&version->stamps, g_hash_table_unref);
  *version = (Version){ 0 };
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Version, clear_version)

static void
copy_version (Version *to, const Version *from)
{
  Version copy = {
    { g_strdup (from->settings.effects), g_strdup (from->settings.kernel),
        g_strdup (from->settings.kernel_source) },
    cudapipe_chain_ref (from->chain),
    g_hash_table_ref (from->stamps),
  };

  clear_version (to);
  *to = copy;
}

static void
set_next_frame (CudapipeChainEditor *self, CudapipeChain *chain)
{
  g_mutex_lock (&self->lock);
  CudapipeChain *old = self->next_frame;
  self->next_frame = cudapipe_chain_ref (chain);
  g_mutex_unlock (&self->lock);
  cudapipe_chain_unref (old);
}

static void
set_flag (CudapipeChainEditor *self, gboolean *flag, gboolean value)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *flag = value;
  g_cond_signal (&self->wake);
}

static void
set_live (CudapipeChain *chain, gboolean live)
{
  for (guint i = 0; i < chain->n_links; i++)
    cudapipe_effect_set_live (chain->links[i].effect, live);
}

static void
warn (CudapipeChainEditor *self, const GError *error)
{
  GST_ELEMENT_WARNING (self->element, RESOURCE, SETTINGS,
      ("The effects stay as they were: %s", error->message), (NULL));
}

/* Tells the application that every frame from now on gets these settings, and their files. */
static void
announce (CudapipeChainEditor *self, const CudapipeChainSettings *settings)
{
  GstStructure *details = gst_structure_new ("cudapipe-effects-changed", "effects", G_TYPE_STRING,
      settings->effects, "kernel", G_TYPE_STRING, settings->kernel, "kernel-source", G_TYPE_STRING,
      settings->kernel_source, NULL);

  GST_INFO_OBJECT (self->element, "the next frame gets the changed effects");
  gst_element_post_message (
      self->element, gst_message_new_element (GST_OBJECT (self->element), details));
}

/* Under the edit lock. Reads the settings in `wanted` and makes that the version that is shown. */
static gboolean
edit (CudapipeChainEditor *self, Version *wanted, gboolean text_is_new, GError **error)
{
  g_autoptr (CudapipeStamps) stamps = cudapipe_stamps_new ();
  CudapipeChain *chain =
      cudapipe_chain_new (&wanted->settings, self->shown.chain, text_is_new, stamps, error);

  if (!chain) {
    /* The mistake may be in a file that was not included before. */
    cudapipe_stamps_merge (self->shown.stamps, stamps);
    return FALSE;
  }
  /* The files of the kernels that were not read again are still to be watched. */
  if (wanted->settings.known)
    cudapipe_stamps_merge (stamps, wanted->stamps);
  cudapipe_chain_unref (wanted->chain);
  g_hash_table_unref (wanted->stamps);
  wanted->chain = chain;
  wanted->stamps = g_steal_pointer (&stamps);
  copy_version (&self->shown, wanted);
  self->unread = self->text_is_new = FALSE;

  if (self->started)
    set_flag (self, &self->edited, TRUE);
  else
    set_next_frame (self, chain);
  cudapipe_effect_children_show (self->children, chain);
  return TRUE;
}

static gboolean
reread (CudapipeChainEditor *self, GError **error)
{
  g_auto (Version) wanted = { 0 };

  copy_version (&wanted, &self->shown);
  return edit (self, &wanted, self->text_is_new, error);
}

static gboolean
prepare_chain (CudapipeChainEditor *self, CudapipeChain *chain, GError **error)
{
  for (guint i = 0; i < chain->n_links; i++) {
    if (!cudapipe_effect_check (chain->links[i].effect, error))
      return FALSE;
  }
  return self->prepare (self->element, chain, error);
}

/* Under the edit lock. */
static void
swap_in (CudapipeChainEditor *self, const Version *version)
{
  copy_version (&self->running, version);
  if (version->chain == self->shown.chain)
    set_live (version->chain, TRUE);
  set_next_frame (self, version->chain);
}

static void
watch_default_files (const CudapipeChain *chain, CudapipeStamps *stamps)
{
  for (guint i = 0; i < chain->n_links; i++) {
    const CudapipeKernel *kernel = chain->links[i].kernel;

    for (guint j = 0; j < kernel->n_fields; j++) {
      if (kernel->fields[j].param && kernel->fields[j].param->fallback.path)
        cudapipe_stamps_add (stamps, kernel->fields[j].param->fallback.path);
    }
  }
}

/* Under the edit lock. */
static void
go_back (CudapipeChainEditor *self, const Version *failed)
{
  if (failed->chain != self->shown.chain)
    return;
  /* The mistake may be in a file that only the failed version includes or names. */
  watch_default_files (failed->chain, failed->stamps);
  cudapipe_stamps_merge (self->running.stamps, failed->stamps);
  copy_version (&self->shown, &self->running);
  for (guint i = 0; i < self->shown.chain->n_links; i++)
    cudapipe_effect_revert (self->shown.chain->links[i].effect);
  set_live (self->shown.chain, TRUE);
  cudapipe_effect_children_show (self->children, self->shown.chain);
}

static void
compile_shown (CudapipeChainEditor *self)
{
  g_auto (Version) version = { 0 };
  g_autoptr (GError) error = NULL;

  g_rec_mutex_lock (&self->edit_lock);
  copy_version (&version, &self->shown);
  gboolean is_running = version.chain == self->running.chain;
  set_flag (self, &self->edited, FALSE);
  g_rec_mutex_unlock (&self->edit_lock);
  if (is_running)
    return;

  gboolean prepared = prepare_chain (self, version.chain, &error);

  g_rec_mutex_lock (&self->edit_lock);
  if (prepared)
    swap_in (self, &version);
  else
    go_back (self, &version);
  g_rec_mutex_unlock (&self->edit_lock);
  if (prepared)
    announce (self, &version.settings);
  else
    warn (self, error);
}

static void
reload_tables (CudapipeChainEditor *self)
{
  g_auto (Version) version = { 0 };
  gboolean any = FALSE;

  g_rec_mutex_lock (&self->edit_lock);
  copy_version (&version, &self->running);
  g_rec_mutex_unlock (&self->edit_lock);
  for (guint i = 0; i < version.chain->n_links; i++)
    any |= cudapipe_effect_reload_files (version.chain->links[i].effect);
  if (any)
    announce (self, &version.settings);
}

/* Reloads once the files have changed and then held still, as a save may take several writes. It
 * waits for an edit that has yet to be compiled, which a broken file would take down with it. */
static void
poll_files (CudapipeChainEditor *self)
{
  g_autoptr (GError) error = NULL;

  g_rec_mutex_lock (&self->edit_lock);
  if (cudapipe_stamps_refresh (self->shown.stamps)) {
    self->files_changed = TRUE;
  } else if (self->files_changed && self->shown.chain == self->running.chain) {
    GST_INFO_OBJECT (self->element, "a watched file has changed");
    self->files_changed = FALSE;
    reread (self, &error);
  }
  g_rec_mutex_unlock (&self->edit_lock);
  if (error)
    warn (self, error);
  reload_tables (self);
}

typedef enum {
  WORK_STOP,
  WORK_COMPILE,
  WORK_POLL,
} Work;

static Work
await_work (CudapipeChainEditor *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 deadline = g_get_monotonic_time () + WATCH_INTERVAL;

  while (!self->stopping && !self->edited) {
    if (!self->watch)
      g_cond_wait (&self->wake, &self->lock);
    else if (!g_cond_wait_until (&self->wake, &self->lock, deadline))
      return WORK_POLL;
  }
  return self->stopping ? WORK_STOP : WORK_COMPILE;
}

static gpointer
run_thread (gpointer data)
{
  for (Work work; (work = await_work (data)) != WORK_STOP;) {
    if (work == WORK_COMPILE)
      compile_shown (data);
    else
      poll_files (data);
  }
  return NULL;
}

/* Under the edit lock. Most elements are never edited, so the thread starts when it is needed. */
static void
ensure_thread (CudapipeChainEditor *self)
{
  if (self->started && !self->thread && (self->watch || self->shown.chain != self->running.chain))
    self->thread = g_thread_new ("cudapipe-edit", run_thread, self);
}

static gboolean
read_for_start (CudapipeChainEditor *self, Version *version, GError **error)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->edit_lock);

  self->unread |= cudapipe_stamps_refresh (self->shown.stamps);
  if (self->unread && !reread (self, error))
    return FALSE;
  copy_version (version, &self->shown);
  return TRUE;
}

gboolean
cudapipe_chain_editor_start (CudapipeChainEditor *self, GError **error)
{
  g_auto (Version) version = { 0 };

  if (!read_for_start (self, &version, error) ||
      !cudapipe_effect_children_report_missing (self->children, error) ||
      !prepare_chain (self, version.chain, error))
    return FALSE;

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->edit_lock);
  /* A setter may have failed during the compile. One that succeeded is an edit like any other. */
  if (self->unread && !reread (self, error))
    return FALSE;
  self->started = TRUE;
  swap_in (self, &version);
  set_flag (self, &self->stopping, FALSE);
  set_flag (self, &self->edited, TRUE);
  ensure_thread (self);
  return TRUE;
}

void
cudapipe_chain_editor_stop (CudapipeChainEditor *self)
{
  g_rec_mutex_lock (&self->edit_lock);
  set_flag (self, &self->stopping, TRUE);
  GThread *thread = self->thread;
  self->started = FALSE;
  g_rec_mutex_unlock (&self->edit_lock);
  if (thread)
    g_thread_join (thread);

  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->edit_lock);
  /* After an edit that was refused, the files no longer say what was running. */
  self->unread |= thread && g_hash_table_size (self->shown.stamps) > 0;
  self->thread = NULL;
  self->files_changed = FALSE;
  clear_version (&self->running);
  set_live (self->shown.chain, FALSE);
  set_next_frame (self, self->shown.chain);
}

CudapipeChain *
cudapipe_chain_editor_get_chain (CudapipeChainEditor *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  return cudapipe_chain_ref (self->next_frame);
}

static char **
setting_of (CudapipeChainSettings *settings, guint id)
{
  if (id == PROP_EFFECTS)
    return &settings->effects;
  return id == PROP_KERNEL ? &settings->kernel : &settings->kernel_source;
}

static void
change_setting (CudapipeChainSettings *settings, guint id, const char *text)
{
  gboolean is_empty = !text || !*text;

  g_clear_pointer (setting_of (settings, id), g_free);
  if (is_empty)
    return;
  if (id != PROP_EFFECTS)
    g_clear_pointer (
        setting_of (settings, id == PROP_KERNEL ? PROP_KERNEL_SOURCE : PROP_KERNEL), g_free);
  *setting_of (settings, id) = g_strdup (text);
}

/* The kernels that run, and that setting this property does not replace. While files are watched,
 * an edit keeps these, so that one that is saved with a mistake cannot stand in its way. */
static GPtrArray *
list_kernels_to_keep (const CudapipeChainEditor *self, guint id)
{
  const CudapipeChainSettings *settings = &self->running.settings;
  const CudapipeChain *chain = self->running.chain;
  gboolean own_is_replaced = (settings->kernel || settings->kernel_source) &&
      (id != PROP_EFFECTS ||
          g_strcmp0 (settings->kernel_source, self->shown.settings.kernel_source) != 0);
  GPtrArray *kernels = g_ptr_array_new_with_free_func ((GDestroyNotify) cudapipe_kernel_unref);

  for (guint i = 0; i < chain->n_links - own_is_replaced; i++) {
    if (!chain->links[i].kernel->built_in)
      g_ptr_array_add (kernels, cudapipe_kernel_ref (chain->links[i].kernel));
  }
  return kernels;
}

/* Under the edit lock. Before the start a mistake is kept, to be reported then. */
static gboolean
set_text (CudapipeChainEditor *self, guint id, const char *text, GError **error)
{
  if (!self->started) {
    change_setting (&self->shown.settings, id, text);
    self->unread = TRUE;
    self->text_is_new |= id == PROP_EFFECTS;
    reread (self, NULL);
    return TRUE;
  }

  g_auto (Version) wanted = { 0 };
  copy_version (&wanted, &self->shown);
  change_setting (&wanted.settings, id, text);
  g_autoptr (GPtrArray) kept = self->watch ? list_kernels_to_keep (self, id) : NULL;
  if (kept && kept->len > 0) {
    wanted.settings.known = kept;
    /* A save that is being compiled now is left out of this edit, so it is read again later. */
    self->files_changed |= self->shown.chain != self->running.chain;
  }
  return edit (self, &wanted, id == PROP_EFFECTS, error);
}

void
cudapipe_chain_editor_set_property (CudapipeChainEditor *self, guint id, const GValue *value)
{
  g_autoptr (GError) error = NULL;

  g_rec_mutex_lock (&self->edit_lock);
  if (id == PROP_WATCH)
    set_flag (self, &self->watch, g_value_get_boolean (value));
  else
    set_text (self, id, g_value_get_string (value), &error);
  ensure_thread (self);
  g_rec_mutex_unlock (&self->edit_lock);
  if (error)
    warn (self, error);
}

void
cudapipe_chain_editor_get_property (CudapipeChainEditor *self, guint id, GValue *value)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->edit_lock);

  if (id == PROP_WATCH)
    g_value_set_boolean (value, self->watch);
  else
    g_value_set_string (value, *setting_of (&self->shown.settings, id));
}

static char *
describe_effects (void)
{
  g_auto (GStrv) names = cudapipe_built_in_names ();
  GString *text =
      g_string_new ("A chain of effects, such as \"blur, sigma=2; kernel, file=mine.cu\". "
                    "\"cudapipe effects\" explains their parameters.");

  for (guint i = 0; names[i]; i++) {
    g_autoptr (CudapipeKernel) kernel = cudapipe_kernel_built_in (names[i], NULL);
    g_string_append_printf (text, "\n%26s%-10s %s", "", names[i], kernel->about);
  }
  return g_string_free (text, FALSE);
}

void
cudapipe_chain_editor_install_properties (GObjectClass *element_class, guint first_id)
{
  const GParamFlags flags = G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING;
  g_autofree char *effects = describe_effects ();

  g_object_class_install_property (element_class, first_id + PROP_EFFECTS,
      g_param_spec_string ("effects", "Effects", effects, NULL, flags));
  g_object_class_install_property (element_class, first_id + PROP_KERNEL,
      g_param_spec_string ("kernel", "Kernel",
          "A kernel file (.cu, .ptx, .cubin or .fatbin) to run after the effects, as the child "
          "\"kernel\"",
          NULL, flags));
  g_object_class_install_property (element_class, first_id + PROP_KERNEL_SOURCE,
      g_param_spec_string ("kernel-source", "Kernel source",
          "The text of a kernel. Setting this or \"kernel\" clears the other", NULL, flags));
  g_object_class_install_property (element_class, first_id + PROP_WATCH,
      g_param_spec_boolean ("watch", "Watch",
          "Reload kernel files, their includes, images and tables when they are saved", FALSE,
          flags));
}

void
cudapipe_chain_editor_child_proxy_init (gpointer interface, gpointer unused)
{
  cudapipe_effect_children_proxy_init (interface);
}

CudapipeChainEditor *
cudapipe_chain_editor_new (GstElement *element, CudapipeChainPrepare prepare)
{
  CudapipeChainEditor *self = g_new0 (CudapipeChainEditor, 1);

  self->element = element;
  self->prepare = prepare;
  self->shown.stamps = cudapipe_stamps_new ();
  self->shown.chain = cudapipe_chain_new (&self->shown.settings, NULL, FALSE, NULL, NULL);
  self->next_frame = cudapipe_chain_ref (self->shown.chain);
  self->children = cudapipe_effect_children_new (element, self->shown.chain);
  g_rec_mutex_init (&self->edit_lock);
  g_mutex_init (&self->lock);
  g_cond_init (&self->wake);
  return self;
}

void
cudapipe_chain_editor_free (CudapipeChainEditor *self)
{
  if (!self)
    return;
  cudapipe_chain_editor_stop (self);
  cudapipe_effect_children_free (self->children);
  clear_version (&self->shown);
  cudapipe_chain_unref (self->next_frame);
  g_rec_mutex_clear (&self->edit_lock);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->wake);
  g_free (self);
}
