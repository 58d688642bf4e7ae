/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/unpack.h"

#include "cuda/fail.h"
#include "tensors/abi.h"

GstCaps *
cudapipe_tensor_caps_as_video (const GstCaps *tensor, GError **error)
{
  static const char *const formats[2][2] = { { "RGBA", "RGBA64_LE" }, { "GRAY8", "GRAY16_LE" } };
  const GstStructure *structure = gst_caps_get_structure (tensor, 0);
  const char *colorimetry = gst_structure_get_string (structure, "colorimetry");
  GstVideoColorimetry stated;
  CudapipeLayout layout;

  if (!cudapipe_layout_from_caps (&layout, tensor, error) ||
      !cudapipe_check_tensor_picture (&layout, structure, &stated, error))
    return NULL;

  GstCaps *video = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING,
      formats[layout.format.model == CUDAPIPE_MODEL_GRAY][layout.format.word_size > 1], "width",
      G_TYPE_INT, layout.width, "height", G_TYPE_INT, layout.height, "framerate", GST_TYPE_FRACTION,
      layout.info.fps_n, layout.info.fps_d, NULL);
  if (colorimetry) {
    /* Whatever a name such as bt709 says of codes, a tensor's values are R'G'B' from 0 to 1. */
    g_autofree char *light =
        gst_video_colorimetry_to_string (&(GstVideoColorimetry){ GST_VIDEO_COLOR_RANGE_0_255,
            GST_VIDEO_COLOR_MATRIX_RGB, stated.transfer, stated.primaries });
    gst_caps_set_simple (video, "colorimetry", G_TYPE_STRING, light, NULL);
  }
  gst_caps_set_features (video, 0, gst_caps_features_copy (gst_caps_get_features (tensor, 0)));
  return video;
}

gboolean
cudapipe_unpack_tensor (CudapipePrepass *prepass, const CudapipeLayout *layout,
    const CudapipePlanes *in, const CudapipeOptions *options, const CudapipePlanes *out,
    GError **error)
{
  const CudapipeFormat *format = &layout->format;
  gboolean is_bytes = format->word_size == 1;
  gsize plane_size = (gsize) layout->width * layout->height * format->word_size;
  CudapipeUnpackArg unpack = { .n_channels = format->model == CUDAPIPE_MODEL_GRAY ? 1 : 3,
    .value_size = format->word_size,
    .step = format->components[0].step,
    .out = (char *) out->data[0],
    .out_pitch = out->pitch[0],
    .width = layout->width,
    .height = layout->height };

  for (int c = 0; c < unpack.n_channels; c++) {
    int channel = options->channel_order == CUDAPIPE_CHANNEL_ORDER_BGR ? 2 - c : c;
    const CudapipeComponent *component = &format->components[channel];

    unpack.channels[c] = (char *) in->data[0] + component->plane * plane_size + component->offset;
    unpack.scale[c] = options->std[channel] * (is_bytes ? 1.0f : 65535.0f);
    unpack.offset[c] = options->mean[channel] * (is_bytes ? 255.0f : 65535.0f);
  }
  return cudapipe_prepass_launch (prepass, CUDAPIPE_PREPASS_UNPACK,
      (guint[]){ (layout->width - 1) / CUDAPIPE_UNPACK_THREADS_X + 1,
          (layout->height - 1) / (CUDAPIPE_UNPACK_THREADS_Y * CUDAPIPE_UNPACK_THREAD_ROWS) + 1, 1 },
      (guint[]){ CUDAPIPE_UNPACK_THREADS_X, CUDAPIPE_UNPACK_THREADS_Y }, &unpack, error);
}
