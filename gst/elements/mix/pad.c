/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/mix/pad.h"

#include "elements/elements.h"

#define CONTROLLABLE \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE)

typedef GstVideoAggregatorPadClass CudapipeMixPadClass;

G_DEFINE_TYPE (CudapipeMixPad, cudapipe_mix_pad, GST_TYPE_VIDEO_AGGREGATOR_PAD)
#define PAD(object) ((CudapipeMixPad *) (object))

enum {
  PROP_XPOS = 1,
  PROP_YPOS,
  PROP_WIDTH,
  PROP_HEIGHT,
  PROP_OPERATOR,
  PROP_SIZING_POLICY,
  PROP_CROP_LEFT,
  PROP_CROP_RIGHT,
  PROP_CROP_TOP,
  PROP_CROP_BOTTOM,
  PROP_VIDEO_DIRECTION,
  PROP_METHOD,
  PROP_ALPHA,
  PROP_INPUT,
  N_PROPERTIES,
};

/* Where each property that is an integer or an enum lies in the pad's settings. */
static const gsize offsets[] = {
  [PROP_XPOS] = offsetof (CudapipePadSettings, box.x),
  [PROP_YPOS] = offsetof (CudapipePadSettings, box.y),
  [PROP_WIDTH] = offsetof (CudapipePadSettings, box.w),
  [PROP_HEIGHT] = offsetof (CudapipePadSettings, box.h),
  [PROP_OPERATOR] = offsetof (CudapipePadSettings, blend),
  [PROP_SIZING_POLICY] = offsetof (CudapipePadSettings, sizing),
  [PROP_CROP_LEFT] = offsetof (CudapipePadSettings, framing.crop_left),
  [PROP_CROP_RIGHT] = offsetof (CudapipePadSettings, framing.crop_right),
  [PROP_CROP_TOP] = offsetof (CudapipePadSettings, framing.crop_top),
  [PROP_CROP_BOTTOM] = offsetof (CudapipePadSettings, framing.crop_bottom),
  [PROP_VIDEO_DIRECTION] = offsetof (CudapipePadSettings, framing.direction),
  [PROP_METHOD] = offsetof (CudapipePadSettings, method),
};

static const GEnumValue operators[] = {
  { CUDAPIPE_OPERATOR_SOURCE, "Replace what is below, alpha included", "source" },
  { CUDAPIPE_OPERATOR_OVER, "Blend over what is below", "over" },
  { CUDAPIPE_OPERATOR_ADD, "Blend the colors as over does, and add the alphas", "add" },
  { 0 },
};

static const GEnumValue sizings[] = {
  { CUDAPIPE_SIZING_NONE, "Fill the width and height", "none" },
  { CUDAPIPE_SIZING_KEEP_ASPECT_RATIO, "Fit within them, in the middle", "keep-aspect-ratio" },
  { 0 },
};

gboolean
cudapipe_pad_format_init (CudapipePadFormat *format, GstCaps *caps, GError **error)
{
  CudapipeRequest request = { 0 };

  if (!cudapipe_layout_from_caps (&format->layout, caps, error) ||
      !cudapipe_request_set_caps (&request, &format->layout, caps, &format->layout, caps, error))
    return FALSE;
  format->picture = request.in;
  format->caps = gst_caps_ref (caps);
  return TRUE;
}

void
cudapipe_pad_format_clear (CudapipePadFormat *format)
{
  gst_clear_caps (&format->caps);
}

static GstBuffer *
get_current_buffer (CudapipeMixPad *pad)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pad->buffer_lock);
  GstBuffer *buffer = gst_video_aggregator_pad_get_current_buffer (&pad->parent);

  return buffer ? gst_buffer_ref (buffer) : NULL;
}

GstBuffer *
cudapipe_mix_pad_get_frame (CudapipeMixPad *pad)
{
  g_autoptr (GstBuffer) buffer = get_current_buffer (pad);

  if (pad->next_format.caps && (!buffer || buffer != pad->before_change)) {
    cudapipe_pad_format_clear (&pad->format);
    pad->format = pad->next_format;
    pad->next_format.caps = NULL;
    gst_clear_buffer (&pad->before_change);
    gst_clear_buffer (&pad->moved);
    GST_OBJECT_LOCK (pad);
    pad->pictures[0] = pad->format.picture;
    GST_OBJECT_UNLOCK (pad);
  }
  gboolean is_gap = buffer && gst_buffer_get_size (buffer) == 0 &&
      GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP);
  return pad->format.caps && !is_gap ? g_steal_pointer (&buffer) : NULL;
}

void
cudapipe_mix_pad_set_caps (CudapipeMixPad *pad, GstCaps *caps)
{
  /* Getting the frame applies any earlier caps, whose frame may have arrived and not been shown. */
  g_autoptr (GstBuffer) shown = cudapipe_mix_pad_get_frame (pad);

  gst_buffer_replace (&pad->before_change, shown);
  cudapipe_pad_format_clear (&pad->next_format);
  cudapipe_pad_format_init (&pad->next_format, caps, NULL);
}

CudapipePadSettings
cudapipe_mix_pad_get_settings (CudapipeMixPad *pad, char **input)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));
  CudapipePadSettings settings = pad->settings;

  *input = g_strdup (pad->input);
  if (settings.framing.direction == GST_VIDEO_ORIENTATION_AUTO)
    settings.framing.direction = cudapipe_orientation_get (&pad->orientation);
  else if (settings.framing.direction == GST_VIDEO_ORIENTATION_CUSTOM)
    settings.framing.direction = GST_VIDEO_ORIENTATION_IDENTITY;
  return settings;
}

void
cudapipe_mix_pad_reset (CudapipeMixPad *pad)
{
  cudapipe_pad_format_clear (&pad->format);
  cudapipe_pad_format_clear (&pad->next_format);
  gst_clear_buffer (&pad->before_change);
  gst_clear_buffer (&pad->last_buffer);
  gst_clear_buffer (&pad->moved);
  pad->orientation = (CudapipeOrientation){ 0 };
  GST_OBJECT_LOCK (pad);
  pad->pictures[0] = pad->pictures[1] = (CudapipePicture){ 0 };
  pad->shown = (CudapipePlacement){ 0 };
  GST_OBJECT_UNLOCK (pad);
}

static GstFlowReturn
flush (GstAggregatorPad *pad, GstAggregator *aggregator)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&PAD (pad)->buffer_lock);

  return GST_AGGREGATOR_PAD_CLASS (cudapipe_mix_pad_parent_class)->flush (pad, aggregator);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  CudapipeMixPad *pad = PAD (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));

  if (id == PROP_INPUT) {
    const char *name = g_value_get_string (value);

    g_free (pad->input);
    pad->input = name && *name ? g_utf8_make_valid (name, -1) : NULL;
  } else if (id == PROP_ALPHA) {
    pad->settings.alpha = g_value_get_double (value);
  } else {
    G_STRUCT_MEMBER (int, &pad->settings, offsets[id]) =
        G_VALUE_HOLDS_ENUM (value) ? g_value_get_enum (value) : g_value_get_int (value);
  }
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  CudapipeMixPad *pad = PAD (object);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));

  if (id == PROP_INPUT)
    g_value_set_string (value, pad->input);
  else if (id == PROP_ALPHA)
    g_value_set_double (value, pad->settings.alpha);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, G_STRUCT_MEMBER (int, &pad->settings, offsets[id]));
  else
    g_value_set_int (value, G_STRUCT_MEMBER (int, &pad->settings, offsets[id]));
}

static void
finalize (GObject *object)
{
  cudapipe_mix_pad_reset (PAD (object));
  g_free (PAD (object)->input);
  cudapipe_overlays_free (PAD (object)->overlays);
  g_mutex_clear (&PAD (object)->buffer_lock);
  G_OBJECT_CLASS (cudapipe_mix_pad_parent_class)->finalize (object);
}

static GParamSpec *
int_spec (const char *name, const char *blurb, int min, int max, int usual)
{
  return g_param_spec_int (name, name, blurb, min, max, usual, CONTROLLABLE);
}

/* The type of cudaprocess's property of that name. */
static GType
get_method_type (void)
{
  g_autoptr (GTypeClass) process = g_type_class_ref (cudapipe_process_get_type ());

  return g_object_class_find_property (G_OBJECT_CLASS (process), "method")->value_type;
}

static void
cudapipe_mix_pad_class_init (CudapipeMixPadClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  static GParamSpec *specs[N_PROPERTIES];

  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;
  GST_AGGREGATOR_PAD_CLASS (klass)->flush = flush;
  /* The base class would map each frame for the CPU. */
  klass->prepare_frame = NULL;
  klass->clean_frame = NULL;

  specs[PROP_XPOS] = int_spec ("xpos", "Where the picture's left edge goes", G_MININT, G_MAXINT, 0);
  specs[PROP_YPOS] = int_spec ("ypos", "Where the picture's top edge goes", G_MININT, G_MAXINT, 0);
  specs[PROP_WIDTH] = int_spec ("width", "The width to scale the picture to. -1 is its own",
      G_MININT, CUDAPIPE_MIX_MAX_LAYER_SIZE, -1);
  specs[PROP_HEIGHT] = int_spec ("height", "The height to scale the picture to. -1 is its own",
      G_MININT, CUDAPIPE_MIX_MAX_LAYER_SIZE, -1);
  specs[PROP_OPERATOR] = g_param_spec_enum ("operator", "Operator",
      "How the picture joins those below it",
      g_enum_register_static ("CudapipeOperator", operators), CUDAPIPE_OPERATOR_OVER, CONTROLLABLE);
  specs[PROP_SIZING_POLICY] = g_param_spec_enum ("sizing-policy", "Sizing policy",
      "How the picture fills its width and height",
      g_enum_register_static ("CudapipeSizingPolicy", sizings), CUDAPIPE_SIZING_NONE, CONTROLLABLE);
  specs[PROP_CROP_LEFT] =
      int_spec ("crop-left", "Pixels to cut from the input's left edge", 0, G_MAXINT, 0);
  specs[PROP_CROP_RIGHT] =
      int_spec ("crop-right", "Pixels to cut from the input's right edge", 0, G_MAXINT, 0);
  specs[PROP_CROP_TOP] =
      int_spec ("crop-top", "Pixels to cut from the input's top edge", 0, G_MAXINT, 0);
  specs[PROP_CROP_BOTTOM] =
      int_spec ("crop-bottom", "Pixels to cut from the input's bottom edge", 0, G_MAXINT, 0);
  specs[PROP_VIDEO_DIRECTION] = g_param_spec_enum ("video-direction", "Video direction",
      "How to turn or flip the picture. auto follows the image-orientation tag, and custom is the "
      "same as identity",
      GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY, CONTROLLABLE);
  specs[PROP_METHOD] = g_param_spec_enum ("method", "Method", "The scaling filter",
      get_method_type (), CUDAPIPE_METHOD_BILINEAR, CONTROLLABLE);
  specs[PROP_ALPHA] = g_param_spec_double (
      "alpha", "Alpha", "Multiplies the picture's own alpha", 0, 1, 1, CONTROLLABLE);
  specs[PROP_INPUT] = g_param_spec_string ("input", "Input",
      "If set, the picture is not drawn, and goes to the effects that declare an //!input of this "
      "name",
      NULL, CONTROLLABLE & ~GST_PARAM_CONTROLLABLE);
  g_object_class_install_properties (object_class, N_PROPERTIES, specs);
}

static void
cudapipe_mix_pad_init (CudapipeMixPad *pad)
{
  g_mutex_init (&pad->buffer_lock);
  pad->overlays = cudapipe_overlays_new ();
  pad->settings = (CudapipePadSettings){ { 0, 0, -1, -1 }, 1, CUDAPIPE_OPERATOR_OVER,
    .method = CUDAPIPE_METHOD_BILINEAR };
}
