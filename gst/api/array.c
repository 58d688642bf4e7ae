/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out the shape and strides of a frame as an array, and matches an array against caps. */
#include "api/array.h"

#include "cuda/fail.h"

#include <cudapipe/dlpack.h>

static const char *const type_names[] = {
  [DL_INT] = "int", [DL_UINT] = "uint", [DL_FLOAT] = "float"
};

static void
add_axis (CudapipeArray *array, gint64 length, gint64 stride)
{
  array->shape[array->rank] = length;
  array->strides[array->rank++] = stride;
}

/* Reading the layout has already checked the caps' types and dimensions. */
static void
describe_tensor (CudapipeArray *array, const GstStructure *structure)
{
  const char *type = gst_structure_get_string (structure, "types");
  g_auto (GStrv) lengths = g_strsplit (gst_structure_get_string (structure, "dimensions"), ":", 0);
  gint64 stride = 1;

  for (guint code = 0; code < G_N_ELEMENTS (type_names); code++) {
    if (g_str_has_prefix (type, type_names[code]))
      array->type =
          (DlType){ code, g_ascii_strtoull (type + strlen (type_names[code]), NULL, 10), 1 };
  }
  array->rank = g_strv_length (lengths);
  for (int axis = array->rank - 1; axis >= 0; axis--) {
    array->shape[axis] = g_ascii_strtoll (lengths[array->rank - 1 - axis], NULL, 10);
    array->strides[axis] = stride;
    stride *= array->shape[axis];
  }
}

/* The words from one pixel of a plane to the next. */
static int
count_channels (const CudapipeFormat *format, int plane)
{
  int step = 0;

  for (guint c = 0; c < G_N_ELEMENTS (format->components); c++) {
    const CudapipeComponent *component = &format->components[c];
    if (component->depth && component->plane == plane && (!step || component->step < step))
      step = component->step;
  }
  return MAX (step / format->word_size, 1);
}

static void
describe_plane (CudapipeArray *array, const CudapipeLayout *layout, int plane, gint64 row_stride)
{
  int channels = count_channels (&layout->format, plane);

  array->row_axis = array->rank;
  add_axis (array, layout->rows[plane], row_stride);
  add_axis (array, layout->row_bytes[plane] / layout->format.word_size / channels, channels);
  if (channels > 1)
    add_axis (array, channels, 1);
}

static gboolean
describe_all_planes (
    CudapipeArray *array, const CudapipeLayout *layout, gint64 row_stride, GError **error)
{
  gboolean alike = TRUE;
  gint64 rows = 0;

  for (guint plane = 0; plane < layout->n_planes; plane++) {
    if (layout->row_bytes[plane] != layout->row_bytes[0])
      return CUDAPIPE_FAIL (error, FRAME,
          "The planes of this %s frame differ in width, so it is not one array. Take its planes "
          "one by one, or convert it with cudaprocess.",
          GST_VIDEO_INFO_NAME (&layout->info));
    alike &= layout->rows[plane] == layout->rows[0] && count_channels (&layout->format, plane) == 1;
    rows += layout->rows[plane];
  }
  if (alike)
    add_axis (array, layout->n_planes, row_stride * layout->rows[0]);
  describe_plane (array, layout, 0, row_stride);
  if (!alike)
    array->shape[0] = rows;
  return TRUE;
}

gboolean
cudapipe_array_describe (CudapipeArray *array, const CudapipeLayout *layout, const GstCaps *caps,
    int plane, gsize pitch, GError **error)
{
  *array = (CudapipeArray){ .row_axis = -1 };
  if (layout->media == CUDAPIPE_MEDIA_TENSOR) {
    describe_tensor (array, gst_caps_get_structure (caps, 0));
    return TRUE;
  }

  int word_size = layout->format.word_size;
  if (layout->format.packing == CUDAPIPE_PACKING_BIG_ENDIAN && word_size > 1)
    return CUDAPIPE_FAIL (
        error, FRAME, "DLPack has no big-endian types. Convert the frame with cudaprocess.");
  if (pitch % word_size)
    return CUDAPIPE_FAIL (error, FRAME,
        "A pitch of %" G_GSIZE_FORMAT " is not a whole number of %d-byte samples.", pitch,
        word_size);

  gint64 row_stride = (pitch ? pitch : layout->row_bytes[MAX (plane, 0)]) / word_size;
  array->type = (DlType){ DL_UINT, 8 * word_size, 1 };
  if (plane == CUDAPIPE_WHOLE_FRAME && layout->n_planes > 1)
    return describe_all_planes (array, layout, row_stride, error);
  describe_plane (array, layout, MAX (plane, 0), row_stride);
  return TRUE;
}

/* The stride of an axis of length 1 means nothing, and libraries fill it in differently. */
static CudapipeArray
squeeze (const DlTensor *tensor, int row_axis)
{
  CudapipeArray array = { .type = tensor->type, .row_axis = -1 };

  for (int axis = 0; axis < tensor->rank; axis++) {
    guint64 dense_stride = 1;
    for (int inner = axis + 1; inner < tensor->rank; inner++)
      dense_stride *= tensor->shape[inner];
    if (tensor->shape[axis] == 1)
      continue;
    if (axis == row_axis)
      array.row_axis = array.rank;
    add_axis (&array, tensor->shape[axis],
        tensor->strides ? tensor->strides[axis] : (gint64) dense_stride);
  }
  return array;
}

static DlTensor
as_tensor (CudapipeArray *array)
{
  return (DlTensor){
    .rank = array->rank, .type = array->type, .shape = array->shape, .strides = array->strides
  };
}

static gboolean
fail_showing_shapes (const DlTensor *given, const DlTensor *wanted, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const DlTensor *tensor = given; tensor; tensor = tensor == given ? wanted : NULL) {
    g_string_append_printf (text, "%s %s%d (",
        tensor == given ? "The array is" : ", but the caps need",
        tensor->type.code < G_N_ELEMENTS (type_names) ? type_names[tensor->type.code] : "other",
        tensor->type.bits);
    for (int axis = 0; axis < tensor->rank; axis++)
      g_string_append_printf (text, "%s%" G_GINT64_FORMAT, axis ? ", " : "", tensor->shape[axis]);
    g_string_append_c (text, ')');
  }
  return CUDAPIPE_FAIL (error, FRAME, "%s.", text->str);
}

gboolean
cudapipe_array_match (const DlTensor *tensor, const CudapipeLayout *layout, const GstCaps *caps,
    gsize *pitch, GError **error)
{
  CudapipeArray frame;

  if (tensor->rank < 0 || tensor->rank > CUDAPIPE_MAX_TENSOR_RANK)
    return CUDAPIPE_FAIL (error, FRAME, "The array has %d axes, but the limit is %d.", tensor->rank,
        CUDAPIPE_MAX_TENSOR_RANK);
  if (!cudapipe_array_describe (&frame, layout, caps, CUDAPIPE_WHOLE_FRAME, 0, error))
    return FALSE;

  DlTensor expected = as_tensor (&frame);
  CudapipeArray given = squeeze (tensor, -1), wanted = squeeze (&expected, frame.row_axis);
  if (memcmp (&given.type, &wanted.type, sizeof given.type) != 0 ||
      memcmp (given.shape, wanted.shape, sizeof given.shape) != 0)
    return fail_showing_shapes (tensor, &expected, error);

  /* Only rows may be padded. */
  *pitch = 0;
  if (wanted.row_axis >= 0 && given.strides[wanted.row_axis] > wanted.strides[wanted.row_axis])
    *pitch = MIN (given.strides[wanted.row_axis], G_MAXUINT) * layout->format.word_size;
  if (!cudapipe_array_describe (&frame, layout, caps, CUDAPIPE_WHOLE_FRAME, *pitch, error))
    return FALSE;
  wanted = squeeze (&expected, frame.row_axis);
  return memcmp (given.strides, wanted.strides, sizeof given.strides) == 0 ||
      CUDAPIPE_FAIL (error, FRAME,
          "The array is not contiguous, and only its rows may be padded. Make a contiguous copy.");
}
