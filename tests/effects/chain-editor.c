/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chain editor, in an element whose compiler is a stand-in that a test can hold up. */
#include "stage/chain-editor.h"
#include "cuda/fail.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <stdio.h>

#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p) { return c; }\n"
#define BROKEN "typo\n" PIXEL

typedef struct {
  GstElement parent;
  CudapipeChainEditor *editor;
} Host;
typedef GstElementClass HostClass;

GType host_get_type (void);
G_DEFINE_TYPE_WITH_CODE (Host, host, GST_TYPE_ELEMENT,
    G_IMPLEMENT_INTERFACE (GST_TYPE_CHILD_PROXY, cudapipe_chain_editor_child_proxy_init))

/* A message that is left on the bus would keep the element, which keeps the bus. */
static void
free_host (Host *host)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (GST_ELEMENT (host));

  /* As an element does before its end, since the editor's thread may yet post a message. */
  cudapipe_chain_editor_stop (host->editor);
  if (bus)
    gst_bus_set_flushing (bus, TRUE);
  gst_object_unref (host);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Host, free_host)

static GMutex compiler_lock;

static gboolean
prepare (GstElement *element, CudapipeChain *chain, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&compiler_lock);

  for (guint i = 0; i < chain->n_links; i++) {
    if (strstr (chain->links[i].kernel->code, "typo"))
      return CUDAPIPE_FAIL (error, EFFECT, "a typo");
  }
  return TRUE;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  cudapipe_chain_editor_set_property (((Host *) object)->editor, id - 1, value);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  cudapipe_chain_editor_get_property (((Host *) object)->editor, id - 1, value);
}

static void
finalize (GObject *object)
{
  cudapipe_chain_editor_free (((Host *) object)->editor);
  G_OBJECT_CLASS (host_parent_class)->finalize (object);
}

static void
host_class_init (HostClass *class)
{
  G_OBJECT_CLASS (class)->set_property = set_property;
  G_OBJECT_CLASS (class)->get_property = get_property;
  G_OBJECT_CLASS (class)->finalize = finalize;
  cudapipe_chain_editor_install_properties (G_OBJECT_CLASS (class), 1);
  gst_element_class_set_static_metadata (class, "Host", "Test", "Has an editor", "cudapipe");
}

static void
host_init (Host *self)
{
  g_autoptr (GstBus) bus = gst_bus_new ();

  self->editor = cudapipe_chain_editor_new (GST_ELEMENT (self), prepare);
  gst_element_set_bus (GST_ELEMENT (self), bus);
}

static Host *
launch (const char *properties)
{
  g_autofree char *description = g_strconcat ("host ", properties, NULL);
  g_autoptr (GError) error = NULL;

  gst_element_register (NULL, "host", GST_RANK_NONE, host_get_type ());
  Host *host = gst_object_ref_sink (gst_parse_launch (description, &error));
  assert_ok (!error);
  return host;
}

static void
start (Host *host)
{
  g_autoptr (GError) error = NULL;
  assert_ok (cudapipe_chain_editor_start (host->editor, &error));
}

static void
assert_start_fails (Host *host, const char *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (cudapipe_chain_editor_start (host->editor, &error));
  assert_contains (error->message, words);
}

static void
await_warning (Host *host, const char *words)
{
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (host), 60 * GST_SECOND, GST_MESSAGE_WARNING);
  g_autoptr (GError) error = NULL;

  fail_unless (message != NULL);
  gst_message_parse_warning (message, &error, NULL);
  assert_contains (error->message, words);
}

/* Until the last kernel that frames get has these words in it. */
static void
await_code (Host *host, const char *words)
{
  for (;; g_usleep (5000)) {
    g_autoptr (CudapipeChain) chain = cudapipe_chain_editor_get_chain (host->editor);
    if (chain->n_links && strstr (chain->links[chain->n_links - 1].kernel->code, words))
      return;
  }
}

static float
sigma_of_next_frame (Host *host)
{
  g_autoptr (CudapipeChain) chain = cudapipe_chain_editor_get_chain (host->editor);
  CudapipeTable *table;
  float sigma;

  cudapipe_link_snapshot (&chain->links[0], 0, (guint8 *) &sigma, &table);
  return sigma;
}

static guint
n_children (Host *host)
{
  return gst_child_proxy_get_children_count (GST_CHILD_PROXY (host));
}

static void
launch_lines_set_children_in_any_order (void)
{
  g_autoptr (Host) host = launch ("blur::sigma=4 effects=\"blur, sigma=1\"");
  g_autoptr (GError) error = NULL;

  start (host);
  assert_equals_float (sigma_of_next_frame (host), 4);

  g_autoptr (GstElement) other = gst_parse_launch ("host effects=blur blur::sigmah=4", &error);
  assert_contains (error->message, "blur::sigmah");
}

static void
a_misspelt_child_is_reported_at_the_start (void)
{
  g_autoptr (Host) launched = launch ("effects=\"blur; invert\" blurr::sigma=4");
  g_autoptr (Host) probed = launch ("effects=blur");

  assert_start_fails (launched, "no effect named \"blurr\"; the chain has blur, invert");
  fail_if (gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (probed), "sharpen"));
  start (probed);
  await_warning (probed, "no effect named \"sharpen\"");
}

static void
mistakes_wait_for_the_start (void)
{
  g_autoptr (Host) host = launch ("effects=blurr");

  assert_start_fails (host, "unknown effect");
  g_object_set (host, "effects", "lut3d", "kernel", scratch_path ("later.cu"), NULL);
  assert_start_fails (host, "later.cu");
  scratch_write ("later.cu", BROKEN);
  assert_start_fails (host, "a typo");
  scratch_write ("later.cu", PIXEL);
  gst_child_proxy_set (GST_CHILD_PROXY (host), "lut3d::file", "absent.cube", NULL);
  assert_start_fails (host, "absent.cube");
  gst_child_proxy_set (GST_CHILD_PROXY (host), "lut3d::file", NULL, NULL);
  start (host);

  gst_child_proxy_set (GST_CHILD_PROXY (host), "lut3d::file", "absent.cube", NULL);
  await_warning (host, "absent.cube");
}

static void
an_edit_shows_at_once_and_runs_when_it_has_compiled (void)
{
  g_autoptr (Host) host = launch ("effects=\"blur, sigma=1\"");

  start (host);
  g_mutex_lock (&compiler_lock);
  g_object_set (host, "effects", "blur, sigma=5; gamma", NULL);
  assert_equals_int (n_children (host), 2);
  assert_equals_float (sigma_of_next_frame (host), 1);
  g_mutex_unlock (&compiler_lock);

  await_code (host, "gamma");
  assert_equals_float (sigma_of_next_frame (host), 5);
}

static void
an_edit_that_fails_is_undone (void)
{
  g_autoptr (Host) host = launch ("effects=\"blur, sigma=1\"");
  g_autofree char *effects = NULL;
  float sigma;

  start (host);
  g_object_set (host, "effects", "blur, sigma=99", NULL);
  await_warning (host, "from 0 to 20");

  fail_unless (chdir (scratch_path ("")) == 0);
  scratch_write ("broken.cu", BROKEN);
  g_object_set (host, "effects", "blur, sigma=5; kernel, file=broken.cu", NULL);
  await_warning (host, "a typo");
  gst_child_proxy_get (GST_CHILD_PROXY (host), "effects", &effects, "blur::sigma", &sigma, NULL);
  assert_equals_string (effects, "blur, sigma=1");
  assert_equals_int (n_children (host), 1);
  assert_equals_float (sigma, 1);
  assert_equals_float (sigma_of_next_frame (host), 1);
}

static void
watch_follows_saves_and_survives_broken_ones (void)
{
  g_autoptr (Host) host = launch ("watch=true");

  scratch_write ("a.h", "int first;");
  g_object_set (host, "kernel", scratch_write ("k.cu", "#include \"a.h\"\n" PIXEL), NULL);
  start (host);
  scratch_write ("a.h", "int second;");
  await_code (host, "second");

  fail_unless (unlink (scratch_path ("k.cu")) == 0);
  await_warning (host, "No such file");
  scratch_write ("b.h", "typo");
  scratch_write ("k.cu", "#include \"b.h\"\n" PIXEL);
  await_warning (host, "a typo");
  await_code (host, "second");

  FILE *in_place = fopen (scratch_path ("b.h"), "w");
  fputs ("int third;", in_place);
  fclose (in_place);
  await_code (host, "third");
  fail_if (gst_bus_pop_filtered (GST_ELEMENT_BUS (host), ~GST_MESSAGE_ELEMENT));
}

/* The next message must say that frames now get these effects. */
static void
await_on_air (Host *host, const char *effects)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop (GST_ELEMENT_BUS (host), 60 * GST_SECOND);

  fail_unless (message && gst_message_has_name (message, "cudapipe-effects-changed"));
  assert_equals_string (
      gst_structure_get_string (gst_message_get_structure (message), "effects"), effects);
}

static void
a_message_says_when_an_edit_is_on_air (void)
{
  g_autoptr (Host) host = launch ("effects=\"blur, sigma=1\"");

  start (host);
  g_mutex_lock (&compiler_lock);
  g_object_set (host, "effects", "blur, sigma=5", NULL);
  fail_if (gst_bus_timed_pop (GST_ELEMENT_BUS (host), 20 * GST_MSECOND));
  g_mutex_unlock (&compiler_lock);
  await_on_air (host, "blur, sigma=5");
  assert_equals_float (sigma_of_next_frame (host), 5);
}

static void
a_broken_watched_file_blocks_no_other_edit (void)
{
  static const char *const mistakes[][2] = { { BROKEN, "a typo" }, { "{", "no entry point" } };
  g_autoptr (Host) host = launch ("watch=true effects=blur");

  g_object_set (host, "kernel", scratch_write ("k.cu", "int first;" PIXEL), NULL);
  start (host);
  for (guint i = 0; i < G_N_ELEMENTS (mistakes); i++) {
    g_autofree char *effects = g_strdup_printf ("blur, sigma=%u", i + 5);

    scratch_write ("k.cu", mistakes[i][0]);
    await_warning (host, mistakes[i][1]);
    g_object_set (host, "effects", effects, NULL);
    await_on_air (host, effects);
    assert_equals_float (sigma_of_next_frame (host), i + 5);
    await_code (host, "first");
  }
  scratch_write ("k.cu", "int second;" PIXEL);
  await_code (host, "second");
}

static int
table_size_of_next_frame (Host *host)
{
  g_autoptr (CudapipeChain) chain = cudapipe_chain_editor_get_chain (host->editor);
  g_autoptr (CudapipeTable) table = NULL;
  CudapipeLutArg params;

  cudapipe_link_snapshot (&chain->links[0], 0, (guint8 *) &params, &table);
  return table->lut.size_1d;
}

static void
watch_reloads_tables (void)
{
  g_autoptr (Host) host = launch ("watch=true");

  scratch_write ("a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  g_object_set (host, "kernel", scratch_write ("k.cu", "//!lut look = a.cube\n" PIXEL), NULL);
  start (host);
  scratch_write ("a.cube", "LUT_1D_SIZE 3\n0 0 0\n");
  await_warning (host, "calls for 3 entries");
  assert_equals_int (table_size_of_next_frame (host), 2);
  scratch_write ("a.cube", "LUT_1D_SIZE 3\n0 0 0\n1 1 1\n0 0 0\n");
  await_on_air (host, NULL);
  assert_equals_int (table_size_of_next_frame (host), 3);

  scratch_write ("k.cu", "//!lut look = later.cube\n" PIXEL);
  await_warning (host, "later.cube");
  scratch_write ("later.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  await_on_air (host, NULL);
  assert_equals_int (table_size_of_next_frame (host), 2);
}

static gpointer
edit_often (gpointer host)
{
  static const char *const sources[] = { PIXEL, BROKEN, "//!param int a = 1\n" PIXEL, "?", NULL };

  for (guint i = 0; i < 200; i++) {
    g_object_set (host, "kernel-source", sources[i % G_N_ELEMENTS (sources)], NULL);
    g_object_set (host, "effects", i % 2 ? "blur" : "blur, sigma=3; invert", NULL);
  }
  return NULL;
}

static void
edits_may_race_with_starts_and_stops (void)
{
  g_autoptr (Host) host = launch ("effects=blur watch=true");
  GThread *threads[] = { g_thread_new (NULL, edit_often, host),
    g_thread_new (NULL, edit_often, host) };

  for (int i = 0; i < 100; i++) {
    cudapipe_chain_editor_start (host->editor, NULL);
    g_usleep (500);
    float sigma = sigma_of_next_frame (host);
    fail_unless (sigma == 2 || sigma == 3);
    cudapipe_chain_editor_stop (host->editor);
  }
  g_thread_join (threads[0]);
  g_thread_join (threads[1]);
  gst_bus_set_flushing (GST_ELEMENT_BUS (host), TRUE);
  g_object_set (host, "kernel-source", "int last;" PIXEL, NULL);
  start (host);
  await_code (host, "last");
}

TEST_MAIN (TEST (launch_lines_set_children_in_any_order),
    TEST (a_misspelt_child_is_reported_at_the_start), TEST (mistakes_wait_for_the_start),
    TEST (an_edit_shows_at_once_and_runs_when_it_has_compiled), TEST (an_edit_that_fails_is_undone),
    TEST (watch_follows_saves_and_survives_broken_ones),
    TEST (a_message_says_when_an_edit_is_on_air), TEST (a_broken_watched_file_blocks_no_other_edit),
    TEST (watch_reloads_tables), TEST (edits_may_race_with_starts_and_stops))
