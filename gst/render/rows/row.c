/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/row.h"

#include "render/images.h"
#include "render/pass.h"

gboolean
cudapipe_row_tensor_init (CudapipeRowTensor *tensor, const GstCaps *caps, GError **error)
{
  if (!cudapipe_layout_from_caps (&tensor->whole, caps, error))
    return FALSE;
  if (tensor->whole.media != CUDAPIPE_MEDIA_TENSOR)
    return CUDAPIPE_FAIL (error, FRAME, "Rows need a tensor's caps, and not those of video.");

  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const char *dimensions = gst_structure_get_string (structure, "dimensions");
  g_auto (GStrv) lengths = g_strsplit (dimensions, ":", 4);
  guint64 n_rows = g_strv_length (lengths) == 4 ? g_ascii_strtoull (lengths[3], NULL, 10) : 0;

  if (n_rows) {
    g_autofree char *of_row = g_strjoin (":", lengths[0], lengths[1], lengths[2], "1", NULL);

    tensor->row_caps = gst_caps_copy (caps);
    gst_caps_set_simple (tensor->row_caps, "dimensions", G_TYPE_STRING, of_row, NULL);
    if (!cudapipe_layout_from_caps (&tensor->row, tensor->row_caps, error))
      return FALSE;
  }
  if (!n_rows || !tensor->row.width || n_rows * tensor->row.info.size != tensor->whole.info.size)
    return CUDAPIPE_FAIL (error, FRAME,
        "types=%s, dimensions=%s is not a batch of pictures. It must be float32, float16 or uint8, "
        "with dimensions W:H:3:N (NCHW), 3:W:H:N (NHWC) or W:H:1:N.",
        gst_structure_get_string (structure, "types"), dimensions);
  if (n_rows > CUDAPIPE_MAX_ROWS)
    return CUDAPIPE_FAIL (error, FRAME,
        "The tensor has %" G_GUINT64_FORMAT " rows, but the limit is %d.", n_rows,
        CUDAPIPE_MAX_ROWS);
  tensor->whole.format = tensor->row.format;
  tensor->n_rows = n_rows;
  return TRUE;
}

void
cudapipe_row_tensor_clear (CudapipeRowTensor *tensor)
{
  gst_clear_caps (&tensor->row_caps);
  tensor->n_rows = 0;
}

gboolean
cudapipe_request_for_buffer (CudapipeRequest *request, GstBuffer *buffer, const CudapipeLayout *in,
    const GstCaps *in_caps, const CudapipeLayout *out, const GstCaps *out_caps,
    const CudapipeSettings *settings, GError **error)
{
  GstVideoRectangle visible = cudapipe_buffer_find_visible (buffer, in->width, in->height);

  *request = (CudapipeRequest){ .options = settings->options };
  request->interlaced = cudapipe_buffer_is_interlaced (buffer, &in->info);
  return cudapipe_request_set_caps (request, in, in_caps, out, out_caps, error) &&
      cudapipe_settings_suit_tensor (settings, out, &request->options, error) &&
      cudapipe_request_place (request, &visible, &settings->framing, &in->info, &out->info, error);
}

gsize
cudapipe_row_work_out (CudapipePass *pass, const CudapipeRequest *request, CudapipePlanFlags flags)
{
  CudapipePassJob job = { .request = request,
    .flags = flags,
    .in = request->in,
    .out = request->out,
    .placement = request->placement,
    .interlaced = request->interlaced,
    .is_last = TRUE,
    .shares_launch = TRUE };
  gsize tables_size = 0;

  *pass = (CudapipePass){ 0 };
  cudapipe_pass_work_out (pass, &job, &tables_size);
  return tables_size;
}

void
cudapipe_row_set_planes (CudapipePassArg *argument, const CudapipeRow *row, CUdeviceptr out)
{
  guint64 planes[4] = { 0 };

  cudapipe_picture_lay_out (&row->request.out, out, planes, argument->out_pitch);
  argument->out_aligned = TRUE;
  for (int plane = 0; plane < 4; plane++) {
    argument->in[plane] = (const char *) row->planes->data[plane];
    argument->in_pitch[plane] = row->planes->pitch[plane];
    argument->out[plane] = (char *) planes[plane];
    argument->out_aligned &=
        (planes[plane] | argument->out_pitch[plane]) % CUDAPIPE_KERNEL_ALIGNMENT == 0;
  }
}
