/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says what the plugin on GST_PLUGIN_PATH offers. It links only GStreamer, so it suits any build.
 *
 *   elements list EFFECT...          prints one fact a line, about the elements and those effects
 *   elements takes ELEMENT PAD CAPS  succeeds if the pad's template covers the caps */
#include <gst/gst.h>

static void
list_flags (const char *subject, GParamFlags flags)
{
  static const struct {
    guint flag;
    const char *name;
  } names[] = {
    { G_PARAM_READABLE, "readable" },
    { G_PARAM_WRITABLE, "writable" },
    { GST_PARAM_CONTROLLABLE, "controllable" },
    { GST_PARAM_MUTABLE_READY | GST_PARAM_MUTABLE_PAUSED | GST_PARAM_MUTABLE_PLAYING,
        "mutable when ready" },
    { GST_PARAM_MUTABLE_PLAYING, "mutable when playing" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    if (flags & names[i].flag && !(flags & G_PARAM_CONSTRUCT_ONLY))
      g_print ("%s is %s\n", subject, names[i].name);
  }
}

static void
list_values (const char *subject, GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_INT (spec)) {
    g_print ("%s ranges %d %d\n", subject, G_PARAM_SPEC_INT (spec)->minimum,
        G_PARAM_SPEC_INT (spec)->maximum);
  } else if (G_IS_PARAM_SPEC_UINT (spec)) {
    g_print ("%s ranges %u %u\n", subject, G_PARAM_SPEC_UINT (spec)->minimum,
        G_PARAM_SPEC_UINT (spec)->maximum);
  } else if (G_IS_PARAM_SPEC_FLOAT (spec)) {
    g_print ("%s ranges %g %g\n", subject, G_PARAM_SPEC_FLOAT (spec)->minimum,
        G_PARAM_SPEC_FLOAT (spec)->maximum);
  } else if (G_IS_PARAM_SPEC_DOUBLE (spec)) {
    g_print ("%s ranges %g %g\n", subject, G_PARAM_SPEC_DOUBLE (spec)->minimum,
        G_PARAM_SPEC_DOUBLE (spec)->maximum);
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    for (GEnumValue *value = G_PARAM_SPEC_ENUM (spec)->enum_class->values; value->value_nick;
         value++)
      g_print ("%s takes %s = %d\n", subject, value->value_nick, value->value);
  } else if (GST_IS_PARAM_SPEC_ARRAY_LIST (spec)) {
    list_values (subject, GST_PARAM_SPEC_ARRAY_LIST (spec)->element_spec);
  }
}

static gboolean
list_field (GQuark field, const GValue *value, gpointer subject)
{
  g_print (
      "%s has %s, a %s\n", (char *) subject, g_quark_to_string (field), G_VALUE_TYPE_NAME (value));
  return TRUE;
}

/* The default is what a new object has, since arrays have none in their specification. */
static void
list_default (const char *subject, GObject *object, GParamSpec *spec)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_object_get_property (object, spec->name, g_value_init (&value, spec->value_type));
  if (GST_VALUE_HOLDS_STRUCTURE (&value)) {
    gst_structure_foreach (gst_value_get_structure (&value), list_field, (gpointer) subject);
  } else {
    g_autofree char *text = gst_value_serialize (&value);
    g_print ("%s starts as %s\n", subject, text);
  }
}

static void
list_properties (const char *owner, GObject *object)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &count);

  for (guint i = 0; i < count; i++) {
    GParamSpec *spec = specs[i];
    g_autofree char *subject = g_strdup_printf ("%s property %s", owner, spec->name);

    if (spec->owner_type == GST_TYPE_OBJECT)
      continue;
    g_print ("%s is a %s\n", subject,
        g_type_name (G_IS_PARAM_SPEC_ENUM (spec) ? G_TYPE_ENUM : spec->value_type));
    list_flags (subject, spec->flags);
    list_values (subject, spec);
    if (spec->flags & G_PARAM_READABLE)
      list_default (subject, object, spec);
  }
}

static void
list_signals (const char *owner, GType type)
{
  guint count;
  g_autofree guint *ids = g_signal_list_ids (type, &count);

  for (guint i = 0; i < count; i++) {
    GSignalQuery signal;

    g_signal_query (ids[i], &signal);
    g_print ("%s signal %s returns %s, and takes", owner, signal.signal_name,
        g_type_name (signal.return_type));
    for (guint p = 0; p < signal.n_params; p++)
      g_print (" %s", g_type_name (signal.param_types[p] & ~G_SIGNAL_TYPE_STATIC_SCOPE));
    g_print ("\n");
  }
}

static void
list_element (GstElementFactory *factory)
{
  const char *name = GST_OBJECT_NAME (factory);
  g_autofree char *owner = g_strconcat ("element ", name, NULL);
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_create (factory, NULL));
  g_autofree GType *interfaces = g_type_interfaces (G_OBJECT_TYPE (element), NULL);

  for (GType *interface = interfaces; *interface; interface++)
    g_print ("%s implements %s\n", owner, g_type_name (*interface));
  for (GType type = G_OBJECT_TYPE (element); type != GST_TYPE_ELEMENT; type = g_type_parent (type))
    list_signals (owner, type);
  list_properties (owner, G_OBJECT (element));

  for (GList *pad = element->pads; pad; pad = pad->next) {
    g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad->data);

    for (guint i = 0; i < gst_caps_get_size (caps); i++) {
      g_autoptr (GstCaps) one = gst_caps_copy_nth (caps, i);
      g_autofree char *text = gst_caps_to_string (one);
      g_print ("caps %s %s %s\n", name, GST_OBJECT_NAME (pad->data), text);
    }
  }
}

static void
list_effect (const char *name)
{
  g_autofree char *owner = g_strconcat ("effect ", name, NULL);
  g_autoptr (GstElement) process =
      gst_object_ref_sink (gst_element_factory_make_full ("cudaprocess", "effects", name, NULL));
  g_autoptr (GObject) child = gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (process), name);

  if (child) {
    g_print ("%s exists\n", owner);
    list_properties (owner, child);
  }
}

static gboolean
takes (const char *factory, const char *pad_name, const char *text)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (factory, NULL));
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  g_autoptr (GstCaps) offered = gst_pad_get_pad_template_caps (pad);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  /* One format at a time, since the template may have come to spread them over its structures. */
  g_autoptr (GstCaps) singly = gst_caps_normalize (g_steal_pointer (&caps));

  return singly && gst_caps_is_subset (singly, offered);
}

int
main (int argc, char **argv)
{
  gst_init (NULL, NULL);
  /* The last plugin to register a name has it, so this takes the shared ones from nvcodec. */
  g_autoptr (GstPlugin) plugin = gst_plugin_load_by_name ("cudapipe");
  if (!plugin || argc < 2)
    return 2;
  if (argc == 5 && g_str_equal (argv[1], "takes"))
    return !takes (argv[2], argv[3], argv[4]);

  GList *features = gst_registry_get_feature_list_by_plugin (gst_registry_get (), "cudapipe");
  for (GList *feature = features; feature; feature = feature->next) {
    if (GST_IS_ELEMENT_FACTORY (feature->data))
      list_element (feature->data);
  }
  gst_plugin_feature_list_free (features);
  for (int i = 2; i < argc; i++)
    list_effect (argv[i]);
  return 0;
}
