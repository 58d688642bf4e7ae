/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Declares cudaprocess's own properties, and stores their values in a plain struct. */
#include "render/settings.h"

#include "cuda/fail.h"

#include <math.h>

#define LIVE (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define CONTROLLABLE (LIVE | GST_PARAM_CONTROLLABLE)
#define OPAQUE_BLACK 0xFF000000

enum {
  PROP_METHOD = 1,
  PROP_ANTIALIAS,
  PROP_ADD_BORDERS,
  PROP_BORDER_COLOR,
  PROP_VIDEO_DIRECTION,
  PROP_CROP_LEFT,
  PROP_CROP_RIGHT,
  PROP_CROP_TOP,
  PROP_CROP_BOTTOM,
  PROP_DITHER,
  PROP_PRIMARIES_MODE,
  PROP_GAMMA_MODE,
  PROP_TONE_MAP,
  PROP_CHANNEL_ORDER,
  PROP_MEAN,
  PROP_STD,
  PROP_HDR_PEAK,
  PROP_LEGALIZE,
  PROP_ALPHA_MODE,
  PROP_POST_MESSAGES,
  PROP_DEINTERLACE,
  N_PROPERTIES,
};

/* Every setting but the two arrays is 32 bits wide. */
static const gsize offsets[] = {
  [PROP_METHOD] = offsetof (CudapipeSettings, options.method),
  [PROP_ANTIALIAS] = offsetof (CudapipeSettings, options.antialias),
  [PROP_ADD_BORDERS] = offsetof (CudapipeSettings, framing.add_borders),
  [PROP_BORDER_COLOR] = offsetof (CudapipeSettings, options.border_color),
  [PROP_VIDEO_DIRECTION] = offsetof (CudapipeSettings, framing.direction),
  [PROP_CROP_LEFT] = offsetof (CudapipeSettings, framing.crop_left),
  [PROP_CROP_RIGHT] = offsetof (CudapipeSettings, framing.crop_right),
  [PROP_CROP_TOP] = offsetof (CudapipeSettings, framing.crop_top),
  [PROP_CROP_BOTTOM] = offsetof (CudapipeSettings, framing.crop_bottom),
  [PROP_DITHER] = offsetof (CudapipeSettings, options.dither),
  [PROP_PRIMARIES_MODE] = offsetof (CudapipeSettings, options.primaries_mode),
  [PROP_GAMMA_MODE] = offsetof (CudapipeSettings, options.gamma_mode),
  [PROP_TONE_MAP] = offsetof (CudapipeSettings, options.tone_map),
  [PROP_CHANNEL_ORDER] = offsetof (CudapipeSettings, options.channel_order),
  [PROP_HDR_PEAK] = offsetof (CudapipeSettings, options.hdr_peak),
  [PROP_LEGALIZE] = offsetof (CudapipeSettings, options.legalize),
  [PROP_ALPHA_MODE] = offsetof (CudapipeSettings, options.alpha_mode),
  [PROP_POST_MESSAGES] = offsetof (CudapipeSettings, post_messages),
  [PROP_DEINTERLACE] = offsetof (CudapipeSettings, deinterlace),
};

static GParamSpec *installed_specs[N_PROPERTIES + 1];

static const GEnumValue methods[] = {
  { CUDAPIPE_METHOD_NEAREST, "The pixel under the centre", "nearest" },
  { CUDAPIPE_METHOD_BILINEAR, "Bilinear", "bilinear" },
  { CUDAPIPE_METHOD_BICUBIC, "Bicubic", "bicubic" },
  { CUDAPIPE_METHOD_LANCZOS, "Lanczos", "lanczos" },
  { CUDAPIPE_METHOD_AREA, "Exact coverage", "area" },
  { 0 },
};

static const GEnumValue tone_maps[] = {
  { CUDAPIPE_TONE_MAP_NONE, "Only relabel, for a kernel that does its own mapping", "none" },
  { CUDAPIPE_TONE_MAP_BT2390, "ITU-R BT.2390", "bt2390" },
  { 0 },
};

static const GEnumValue channel_orders[] = {
  { CUDAPIPE_CHANNEL_ORDER_RGB, "Red, green, blue", "rgb" },
  { CUDAPIPE_CHANNEL_ORDER_BGR, "Blue, green, red", "bgr" },
  { 0 },
};

static const GEnumValue legalizations[] = {
  { CUDAPIPE_LEGALIZE_NONE, "Any code", "none" },
  { CUDAPIPE_LEGALIZE_RESERVED, "Any but SDI's timing codes", "reserved" },
  { CUDAPIPE_LEGALIZE_NOMINAL, "16 to 235, and 16 to 240 for chroma, scaled to the depth",
      "nominal" },
  { 0 },
};

static const GEnumValue alpha_modes[] = {
  { CUDAPIPE_ALPHA_MODE_INDEPENDENT, "Scale each channel by itself", "independent" },
  { CUDAPIPE_ALPHA_MODE_WEIGHTED, "Weight color by alpha, as Pillow does", "weighted" },
  { 0 },
};

static const GEnumValue deinterlace_modes[] = {
  { CUDAPIPE_DEINTERLACE_AUTO, "Only where the output cannot be interlaced", "auto" },
  { CUDAPIPE_DEINTERLACE_ALWAYS, "Every frame, even if it is flagged as progressive", "always" },
  { CUDAPIPE_DEINTERLACE_NEVER, "Keep the fields", "never" },
  { 0 },
};

void
cudapipe_settings_init (CudapipeSettings *settings)
{
  *settings = (CudapipeSettings){
    .framing.add_borders = TRUE,
    .options = { .method = CUDAPIPE_METHOD_BILINEAR,
        .antialias = TRUE,
        .border_color = OPAQUE_BLACK,
        .tone_map = CUDAPIPE_TONE_MAP_BT2390,
        .std = { 1, 1, 1 } },
    .post_messages = TRUE,
  };
}

static GParamSpec *
crop_spec (const char *name, const char *blurb)
{
  return g_param_spec_int (name, name, blurb, 0, G_MAXINT, 0, CONTROLLABLE);
}

static GParamSpec *
channels_spec (const char *name, const char *blurb)
{
  return gst_param_spec_array (name, name, blurb,
      g_param_spec_double ("value", "Value", "One channel's value", -1e6, 1e6, 0,
          G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS),
      LIVE);
}

static GType
enum_type (const char *name, const GEnumValue *values)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GType type = g_type_from_name (name);

  return type ? type : g_enum_register_static (name, values);
}

GParamSpec **
cudapipe_settings_new_specs (void)
{
  GParamSpec *specs[N_PROPERTIES + 1] = {
    [PROP_METHOD] = g_param_spec_enum ("method", "Method", "The scaling filter",
        enum_type ("CudapipeMethod", methods), CUDAPIPE_METHOD_BILINEAR, CONTROLLABLE),
    [PROP_ANTIALIAS] = g_param_spec_boolean ("antialias", "Antialias",
        "Widen the filter when shrinking, as Pillow does. If false, scale as OpenCV does", TRUE,
        CONTROLLABLE),
    [PROP_ADD_BORDERS] = g_param_spec_boolean ("add-borders", "Add borders",
        "Keep the display aspect ratio with borders, where the output's pixel aspect ratio is "
        "fixed",
        TRUE, LIVE),
    [PROP_BORDER_COLOR] = g_param_spec_uint ("border-color", "Border color",
        "The color of borders, as 0xAARRGGBB", 0, G_MAXUINT32, OPAQUE_BLACK, CONTROLLABLE),
    /* GstVideoDirection's property, with a text of our own. */
    [PROP_VIDEO_DIRECTION] = g_param_spec_enum ("video-direction", "Video direction",
        "How to turn or flip the picture. auto follows the image-orientation tag, and custom is "
        "the same as identity",
        GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY,
        CONTROLLABLE | G_PARAM_CONSTRUCT),
    [PROP_CROP_LEFT] = crop_spec ("crop-left", "Pixels to cut from the input's left edge"),
    [PROP_CROP_RIGHT] = crop_spec ("crop-right", "Pixels to cut from the input's right edge"),
    [PROP_CROP_TOP] = crop_spec ("crop-top", "Pixels to cut from the input's top edge"),
    [PROP_CROP_BOTTOM] = crop_spec ("crop-bottom", "Pixels to cut from the input's bottom edge"),
    [PROP_DITHER] = g_param_spec_enum ("dither", "Dither",
        "Dither before rounding. verterr, floyd-steinberg and sierra-lite diffuse no error here: "
        "they give the same ordered pattern as bayer",
        GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE, LIVE),
    [PROP_PRIMARIES_MODE] = g_param_spec_enum ("primaries-mode", "Primaries mode",
        "Whether to convert between the primaries of SDR color spaces",
        GST_TYPE_VIDEO_PRIMARIES_MODE, GST_VIDEO_PRIMARIES_MODE_NONE, LIVE),
    [PROP_GAMMA_MODE] = g_param_spec_enum ("gamma-mode", "Gamma mode",
        "Whether to convert between the transfer functions of SDR color spaces",
        GST_TYPE_VIDEO_GAMMA_MODE, GST_VIDEO_GAMMA_MODE_NONE, LIVE),
    [PROP_TONE_MAP] = g_param_spec_enum ("tone-map", "Tone map",
        "How to convert from or to PQ and HLG, primaries included, when the caps call for it",
        enum_type ("CudapipeToneMap", tone_maps), CUDAPIPE_TONE_MAP_BT2390, LIVE),
    [PROP_CHANNEL_ORDER] =
        g_param_spec_enum ("channel-order", "Channel order", "The order of a tensor's channels",
            enum_type ("CudapipeChannelOrder", channel_orders), CUDAPIPE_CHANNEL_ORDER_RGB, LIVE),
    [PROP_MEAN] = channels_spec ("mean",
        "Subtracted from a tensor's channels, in 0..1 units: \"<0.485, 0.456, 0.406>\", or "
        "\"<0.5>\" for all"),
    [PROP_STD] =
        channels_spec ("std", "Then divides them: \"<0.229, 0.224, 0.225>\", or \"<0.5>\" for all"),
    [PROP_HDR_PEAK] = g_param_spec_int ("hdr-peak", "HDR peak",
        "The brightest light in a PQ or HLG input, in cd/m², for tone mapping. 0 takes it from the "
        "caps",
        0, 10000, 0, CONTROLLABLE),
    [PROP_LEGALIZE] =
        g_param_spec_enum ("legalize", "Legalize", "The codes that limited-range output may have",
            enum_type ("CudapipeLegalize", legalizations), CUDAPIPE_LEGALIZE_NONE, LIVE),
    [PROP_ALPHA_MODE] = g_param_spec_enum ("alpha-mode", "Alpha mode",
        "How scaling treats the color of transparent pixels",
        enum_type ("CudapipeAlphaMode", alpha_modes), CUDAPIPE_ALPHA_MODE_INDEPENDENT, LIVE),
    [PROP_POST_MESSAGES] = g_param_spec_boolean ("post-messages", "Post messages",
        "Post each frame's results on the bus. If false, they only travel with the buffer", TRUE,
        LIVE),
    [PROP_DEINTERLACE] = g_param_spec_enum ("deinterlace", "Deinterlace",
        "When to deinterlace. Output caps with twice the frame rate get a frame for each field",
        enum_type ("CudapipeDeinterlace", deinterlace_modes), CUDAPIPE_DEINTERLACE_AUTO, LIVE),
  };

  return g_memdup2 ((void *) specs, sizeof specs);
}

guint
cudapipe_settings_install_properties (GObjectClass *element_class)
{
  g_autofree GParamSpec **specs = cudapipe_settings_new_specs ();

  memcpy ((void *) installed_specs, (void *) specs, sizeof installed_specs);
  g_object_class_install_properties (element_class, N_PROPERTIES, installed_specs);
  return N_PROPERTIES;
}

GParamSpec *const *
cudapipe_settings_get_specs (void)
{
  return installed_specs;
}

static guint
set_channels (float channels[3], const GValue *array, float otherwise)
{
  guint count = gst_value_array_get_size (array);

  for (guint c = 0; c < 3; c++)
    channels[c] = count ? g_value_get_double (gst_value_array_get_value (array, MIN (c, count - 1)))
                        : otherwise;
  return count;
}

static void
get_channels (const float channels[3], guint count, GValue *array)
{
  for (guint c = 0; c < MIN (count, 3); c++) {
    GValue number = G_VALUE_INIT;
    g_value_set_double (g_value_init (&number, G_TYPE_DOUBLE), channels[c]);
    gst_value_array_append_and_take_value (array, &number);
  }
}

void
cudapipe_settings_set_property (CudapipeSettings *settings, guint id, const GValue *value)
{
  if (id == PROP_MEAN)
    settings->n_means = set_channels (settings->options.mean, value, 0);
  else if (id == PROP_STD)
    settings->n_stds = set_channels (settings->options.std, value, 1);
  else if (G_VALUE_HOLDS_ENUM (value))
    G_STRUCT_MEMBER (int, settings, offsets[id]) = g_value_get_enum (value);
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    G_STRUCT_MEMBER (int, settings, offsets[id]) = g_value_get_boolean (value);
  else if (G_VALUE_HOLDS_INT (value))
    G_STRUCT_MEMBER (int, settings, offsets[id]) = g_value_get_int (value);
  else
    G_STRUCT_MEMBER (guint, settings, offsets[id]) = g_value_get_uint (value);
}

void
cudapipe_settings_get_property (const CudapipeSettings *settings, guint id, GValue *value)
{
  if (id == PROP_MEAN)
    get_channels (settings->options.mean, settings->n_means, value);
  else if (id == PROP_STD)
    get_channels (settings->options.std, settings->n_stds, value);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, G_STRUCT_MEMBER (int, settings, offsets[id]));
  else if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, G_STRUCT_MEMBER (int, settings, offsets[id]));
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, G_STRUCT_MEMBER (int, settings, offsets[id]));
  else
    g_value_set_uint (value, G_STRUCT_MEMBER (guint, settings, offsets[id]));
}

static gboolean
copy_bytes (void *to, const void *from, gsize size)
{
  gboolean differ = memcmp (to, from, size) != 0;

  memcpy (to, from, size);
  return differ;
}

gboolean
cudapipe_settings_copy_property (CudapipeSettings *to, const CudapipeSettings *from, guint id)
{
  if (id == PROP_MEAN)
    return copy_bytes (to->options.mean, from->options.mean, sizeof to->options.mean) |
        copy_bytes (&to->n_means, &from->n_means, sizeof to->n_means);
  if (id == PROP_STD)
    return copy_bytes (to->options.std, from->options.std, sizeof to->options.std) |
        copy_bytes (&to->n_stds, &from->n_stds, sizeof to->n_stds);
  return copy_bytes (
      G_STRUCT_MEMBER_P (to, offsets[id]), G_STRUCT_MEMBER_P (from, offsets[id]), sizeof (gint32));
}

gboolean
cudapipe_settings_check_for_tensor (const CudapipeSettings *settings, GError **error)
{
  const float *std = settings->options.std;

  if (settings->n_means == 2 || settings->n_means > 3 || settings->n_stds == 2 ||
      settings->n_stds > 3)
    return CUDAPIPE_FAIL (error, MISUSE,
        "mean has %u numbers and std has %u, but each takes one or three.", settings->n_means,
        settings->n_stds);
  if (std[0] == 0 || std[1] == 0 || std[2] == 0)
    return CUDAPIPE_FAIL (error, MISUSE, "std divides, so it cannot be 0.");
  for (int c = 0; c < 3; c++) {
    if (!isfinite (1 / std[c]) || !isfinite (settings->options.mean[c] / std[c]))
      return CUDAPIPE_FAIL (error, MISUSE,
          "A mean of %g and a std of %g give values that no tensor can hold.",
          settings->options.mean[c], std[c]);
  }
  return TRUE;
}

gboolean
cudapipe_settings_suit_tensor (const CudapipeSettings *settings, const CudapipeLayout *layout,
    CudapipeOptions *options, GError **error)
{
  if (layout->media != CUDAPIPE_MEDIA_TENSOR)
    return TRUE;
  if (layout->format.model == CUDAPIPE_MODEL_GRAY) {
    options->channel_order = CUDAPIPE_CHANNEL_ORDER_RGB;
    if (settings->n_means > 1 || settings->n_stds > 1)
      return CUDAPIPE_FAIL (
          error, MISUSE, "The tensor has one channel, so mean and std take one number each.");
  }
  return cudapipe_settings_check_for_tensor (settings, error);
}
