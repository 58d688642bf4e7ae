/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The chain's text, and the child objects that hold its values. */
#include "effects/chain.h"
#include "effects/effect.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <gst/controller/controller.h>

#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p) { return c; }\n"
#define CUBE "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"

static CudapipeChain *
build (const char *effects, const char *source, CudapipeChain *previous, gboolean text_is_new)
{
  CudapipeChainSettings settings = { (char *) effects, NULL, (char *) source };
  g_autoptr (GError) error = NULL;
  CudapipeChain *chain = cudapipe_chain_new (&settings, previous, text_is_new, NULL, &error);

  assert_ok (chain);
  return chain;
}

static void
assert_property (CudapipeChain *chain, const char *child, const char *name, const char *expected)
{
  g_auto (GValue) value = G_VALUE_INIT;

  fail_unless (cudapipe_chain_find (chain, child) != NULL, "no child %s", child);
  g_object_get_property (G_OBJECT (cudapipe_chain_find (chain, child)), name, &value);
  g_autofree char *text =
      G_VALUE_HOLDS_STRING (&value) ? g_value_dup_string (&value) : gst_value_serialize (&value);
  assert_equals_string (text, expected);
}

static void
repeats_are_numbered (void)
{
  g_autoptr (CudapipeChain) chain =
      build (" blur;;blur , sigma = 3 ;\ninvert, name=blur2; blur;", PIXEL, NULL, TRUE);
  const char *names[] = { "blur", "blur3", "blur2", "blur4", "kernel" };

  assert_equals_int (chain->n_links, G_N_ELEMENTS (names));
  for (guint i = 0; i < chain->n_links; i++)
    assert_equals_string (GST_OBJECT_NAME (chain->links[i].effect), names[i]);
  assert_property (chain, "blur3", "sigma", "3");
}

static void
file_names_are_taken_as_written (void)
{
  static const char *const cases[][2] = { { "007", "007" },
    { "caf\xc3\xa9.cube", "caf\xc3\xa9.cube" }, { "it's a=b.cube ", "it's a=b.cube" },
    { "\"a,b;\\\"c\"", "a,b;\"c" }, { "' x '", " x " } };

  fail_unless (chdir (scratch_path ("")) == 0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *text = g_strdup_printf ("lut3d, file=%s, strength=0.5", cases[i][0]);
    scratch_write (cases[i][1], CUBE);
    g_autoptr (CudapipeChain) chain = build (text, NULL, NULL, TRUE);
    assert_property (chain, "lut3d", "file", cases[i][1]);
    assert_property (chain, "lut3d", "strength", "0.5");
  }
}

static void
assert_refused (const char *text, const char *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (
      cudapipe_chain_new (&(CudapipeChainSettings){ (char *) text }, NULL, TRUE, NULL, &error));
  assert_contains (error->message, words);
}

static void
bad_text_says_what_is_valid (void)
{
  g_autoptr (GString) long_chain = g_string_new (NULL);
  g_autofree char *long_text = g_strnfill (70000, ';');

  assert_refused ("blurr", "unknown effect \"blurr\"; the effects are autolevels, background,");
  assert_refused ("blur, radius=2", "blur: unknown parameter \"radius\"; it has sigma");
  assert_refused ("invert, a=1", "it has none");
  assert_refused ("blur, sigma=99", "blur: sigma must be a number from 0 to 20, not \"99\"");
  assert_refused ("blur, sigma=1,5", "\"5\" is not NAME=VALUE");
  assert_refused ("blur, sigma=", "not \"\"");
  assert_refused ("blur sigma=2", "EFFECT, NAME=VALUE");
  assert_refused ("blur, invert", "semicolons");
  assert_refused ("blur, sigma=1, sigma=2", "set twice");
  assert_refused ("pixelate, area=faces", "one of rectangle, regions");
  assert_refused ("warp, matrix=<1,2", "never closed");
  assert_refused ("lut3d, file=\"a\"b", "must follow the value");
  assert_refused ("lut3d, file=absent.cube", "cannot open absent.cube");
  assert_refused ("kernel", "needs file=");
  assert_refused ("blur, name=a; invert, name=a", "two effects are named a");
  assert_refused ("blur, name=a::b", "name must be");
  assert_refused (long_text, "limit of 65536 bytes");
  for (int i = 0; i <= CUDAPIPE_MAX_CHAIN_LENGTH; i++)
    g_string_append (long_chain, "invert;");
  assert_refused (long_chain->str, "at most 64 effects");
}

static void
every_type_reaches_params (void)
{
  struct {
    guint8 flag;
    float gain, padding[2], tint[4];
    gint32 n_steps, mode;
    float turn[9];
    guint8 rest[148];
  } params;
  CudapipeTable *tables[12];
  g_autoptr (CudapipeChain) chain =
      build ("kernel, file='" SOURCE_DIR "/tests/kernels/everything.cu', tint=0x33ff0000, "
             "n_steps=4, mode=fast",
          NULL, NULL, TRUE);
  GObject *child = G_OBJECT (chain->links[0].effect);

  gst_util_set_object_arg (child, "turn", "<9,8,7,6,5,4,3,2,0.5>");
  g_object_set (child, "gain", 2.5, "look", scratch_write ("a.cube", CUBE), NULL);
  cudapipe_link_snapshot (&chain->links[0], GST_CLOCK_TIME_NONE, (guint8 *) &params, tables);

  fail_unless (params.flag == 1 && params.gain == 2.5f && params.n_steps == 4 && params.mode == 0);
  fail_unless (params.tint[0] == 1 && params.tint[1] == 0 && params.tint[3] == 0.2f);
  fail_unless (params.turn[0] == 9 && params.turn[8] == 0.5f);
  fail_unless (!tables[6] && tables[7] && tables[7]->lut.size_1d == 2);
  cudapipe_table_unref (tables[7]);
}

static void
a_default_file_is_beside_the_kernel (void)
{
  const char *path = scratch_write ("k.cu", "//!lut look = \"my look.cube\" A look.\n" PIXEL);
  g_autoptr (CudapipeChain) chain =
      cudapipe_chain_new (&(CudapipeChainSettings){ NULL, (char *) path }, NULL, TRUE, NULL, NULL);
  g_autoptr (GError) error = NULL;

  fail_if (cudapipe_effect_check (chain->links[0].effect, NULL));
  assert_property (chain, "kernel", "look", scratch_write ("my look.cube", CUBE));
  assert_ok (cudapipe_effect_check (chain->links[0].effect, &error));
}

static void
properties_outlast_the_text_until_it_is_set_again (void)
{
  g_autoptr (CudapipeChain) first = build ("balance, hue=0.5, contrast=2", NULL, NULL, TRUE);

  g_object_set (first->links[0].effect, "hue", 0.25, "saturation", 3.0, NULL);
  g_autoptr (CudapipeChain) second = build ("balance, hue=0.5, contrast=2", PIXEL, first, FALSE);
  fail_unless (second->links[0].effect == first->links[0].effect);
  assert_property (second, "balance", "hue", "0.25");

  g_autoptr (CudapipeChain) third = build ("balance, hue=0.5", NULL, second, TRUE);
  assert_property (third, "balance", "hue", "0.5");
  assert_property (third, "balance", "contrast", "1");
  assert_property (third, "balance", "saturation", "3");
}

static void
new_declarations_inherit_values_and_bindings (void)
{
  g_autoptr (CudapipeChain) old = build (NULL,
      "//!param float ramp = 0 [0, 8]\n//!param float big = 1\n//!param int untouched = 1\n"
      "//!param enum mode = a [a, b]\n" PIXEL,
      NULL, TRUE);
  GstObject *child = old->links[0].effect;
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  g_object_set (source, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set ((GstTimedValueControlSource *) source, 0, 0);
  gst_timed_value_control_source_set ((GstTimedValueControlSource *) source, 4 * GST_SECOND, 4);
  gst_object_add_control_binding (
      child, gst_direct_control_binding_new_absolute (child, "ramp", source));
  g_object_set (child, "big", 100.0, "mode", 1, NULL);

  g_autoptr (CudapipeChain) new = build (NULL,
      "//!param float big = 1 [0, 10]\n//!param int untouched = 2\n"
      "//!param enum mode = a [b, c, a]\n//!param float ramp = 0 [0, 16]\n" PIXEL,
      old, FALSE);
  float params[4];
  CudapipeTable *tables[4];

  fail_if (new->links[0].effect == child);
  assert_property (new, "kernel", "big", "10");
  assert_property (new, "kernel", "untouched", "2");
  assert_property (new, "kernel", "mode", "b");
  cudapipe_link_snapshot (&new->links[0], 3 * GST_SECOND, (guint8 *) params, tables);
  assert_equals_float (params[3], 3);
}

static void
arrays_and_pairs_reach_params (void)
{
#define ARRAYS(range) \
  "//!param int taps[3] = <1, 2, 1> " range "\n//!param float2 center = <0.05, 0> [0, 0.1]\n" \
  "//!param float weights [2] = <0.5f 4>\n" PIXEL
  struct {
    gint32 taps[3], padding;
    float center[2], weights[2];
  } params;
  CudapipeTable *tables[3];
  g_autoptr (CudapipeChain) old = build (NULL, ARRAYS ("[0, 9]"), NULL, TRUE);
  GObject *child = G_OBJECT (old->links[0].effect);
  g_autoptr (GError) error = NULL;

  assert_equals_int (old->links[0].kernel->params_size, sizeof params);
  gst_util_set_object_arg (child, "taps", "<7, 8, 3>");
  gst_util_set_object_arg (child, "center", "<0, 0.1>");
  g_autoptr (CudapipeChain) new = build (NULL, ARRAYS ("[0, 7]"), old, FALSE);
  cudapipe_link_snapshot (&new->links[0], GST_CLOCK_TIME_NONE, (guint8 *) &params, tables);
  fail_unless (params.taps[0] == 7 && params.taps[1] == 7 && params.taps[2] == 3);
  fail_unless (params.center[0] == 0 && params.center[1] == 0.1f);
  fail_unless (params.weights[0] == 0.5f && params.weights[1] == 4);

  gst_util_set_object_arg (child, "taps", "<1, 10, 1>");
  gst_util_set_object_arg (child, "taps", "<1, 1>");
  assert_property (old, "kernel", "taps", "< (int)7, (int)8, (int)3 >");
  fail_if (cudapipe_effect_check (GST_OBJECT (child), &error));
  assert_contains (error->message, "taps must be 3 whole numbers from 0 to 9");
}

static guint
count_types (GType root)
{
  guint n_children, count = 1;
  g_autofree GType *children = g_type_children (root, &n_children);

  for (guint i = 0; i < n_children; i++)
    count += count_types (children[i]);
  return count;
}

static void
assert_describes (GstObject *child, int edit)
{
  GParamSpec *size = g_object_class_find_property (G_OBJECT_GET_CLASS (child), "size");
  GParamSpec *mode = g_object_class_find_property (G_OBJECT_GET_CLASS (child), "mode");
  g_autofree char *text = g_strdup_printf ("edit%d", edit);

  assert_equals_float (G_PARAM_SPEC_FLOAT (size)->maximum, edit + 1);
  assert_equals_float (g_value_get_float (g_param_spec_get_default_value (size)), edit);
  assert_equals_string (g_param_spec_get_blurb (size), text);
  fail_unless (g_enum_get_value_by_nick (G_PARAM_SPEC_ENUM (mode)->enum_class, text) != NULL);
}

/* The first child is held throughout, so its type must not change under it. */
static void
edits_leak_no_types (void)
{
  g_autoptr (CudapipeChain) chain = NULL;
  g_autoptr (GstObject) first = NULL;
  guint n_types = 0;

  for (int i = 0; i < 1000; i++) {
    g_autofree char *source = g_strdup_printf (
        "//!param float size = %d [0, %d] edit%d\n//!param enum mode = a [a, edit%d]\n" PIXEL, i,
        i + 1, i, i);
    g_autoptr (CudapipeChain) old = chain;

    chain = build (NULL, source, old, FALSE);
    first = first ? first : gst_object_ref (chain->links[0].effect);
    assert_describes (chain->links[0].effect, i);
    assert_describes (first, 0);
    if (i == 2)
      n_types = count_types (GST_TYPE_OBJECT) + count_types (G_TYPE_ENUM);
  }
  assert_equals_int (count_types (GST_TYPE_OBJECT) + count_types (G_TYPE_ENUM), n_types);
}

TEST_MAIN (TEST (arrays_and_pairs_reach_params), TEST (edits_leak_no_types),
    TEST (repeats_are_numbered), TEST (file_names_are_taken_as_written),
    TEST (bad_text_says_what_is_valid), TEST (every_type_reaches_params),
    TEST (a_default_file_is_beside_the_kernel),
    TEST (properties_outlast_the_text_until_it_is_set_again),
    TEST (new_declarations_inherit_values_and_bindings))
