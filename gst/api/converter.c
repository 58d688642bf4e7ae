/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The converter's three functions: convert, crop and draw. */
#include "api/call.h"
#include "api/letterbox.h"
#include "api/options.h"
#include "api/own-frame.h"
#include "render/rows/crop.h"

/* A reference to `out`, or a new buffer with the timestamps of `like`, which may be NULL. */
static GstBuffer *
choose_output (const CudapipeCall *call, GstBuffer *out, const CudapipeLayout *layout,
    GstSample *like, GError **error)
{
  GstBuffer *made =
      out ? NULL : cudapipe_own_frame_new (call->worker->stream.context, layout, error);

  if (made && like)
    gst_buffer_copy_into (made, gst_sample_get_buffer (like),
        GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (made)
    GST_BUFFER_FLAG_UNSET (made, GST_BUFFER_FLAG_GAP);
  return out ? gst_buffer_ref (out) : made;
}

static gboolean
make_request (CudapipeRequest *request, GstSample *frame, const CudapipeLayout *in,
    const CudapipeLayout *out, const GstCaps *out_caps, const CudapipeSettings *settings,
    GError **error)
{
  return cudapipe_request_for_buffer (request, gst_sample_get_buffer (frame), in,
      gst_sample_get_caps (frame), out, out_caps, settings, error);
}

typedef struct {
  CudapipeRunner *runner;
  CudapipeRun run;
} Conversion;

static gboolean
queue_conversion (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Conversion *conversion = data;

  return cudapipe_runner_queue_frame (conversion->runner, &conversion->run, error);
}

static gboolean
run_conversion (CudapipeCall *call, const CudapipeRequest *request, const CudapipePlanes *from,
    const CudapipePlanes *to, GError **error)
{
  if (from->data[0] == to->data[0])
    return CUDAPIPE_FAIL (error, MISUSE, "A frame cannot be converted into its own memory.");

  Conversion conversion = { cudapipe_call_prepare_runner (call, request, error),
    { from, to, GST_CLOCK_TIME_NONE } };
  if (!conversion.runner)
    return FALSE;
  g_auto (CudapipeSubmission) submission = { .function = queue_conversion, .data = &conversion };
  gboolean submitted = cudapipe_call_submit (call, &submission, error);
  g_autoptr (GstMemory) no_results = cudapipe_runner_end_frame (conversion.runner, submission.end);
  return submitted;
}

static gboolean
read_output_caps (CudapipeLayout *layout, const GstCaps *caps, GError **error)
{
  return cudapipe_layout_from_caps (layout, caps, error) &&
      ((layout->media != CUDAPIPE_MEDIA_BAYER &&
           layout->info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE) ||
          CUDAPIPE_FAIL (error, FRAME, "The result cannot be a Bayer mosaic or a single field."));
}

GstSample *
cudapipe_converter_convert (CudapipeConverter *converter, GstSample *frame, GstCaps *caps,
    GstBuffer *out, const GstStructure *options, gpointer stream, GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONVERTER (converter), NULL);

  g_auto (CudapipeCall) call = { 0 };
  CudapipeSettings settings;
  CudapipeLayout layout;
  CudapipeInput input;
  CudapipeRequest request;
  if (!cudapipe_read_convert_options (&settings, options, error) ||
      !read_output_caps (&layout, caps, error) || !cudapipe_check_writable (out, error) ||
      !cudapipe_call_begin (&call, converter, stream, error) ||
      !cudapipe_call_open_frame (
          &call, frame, CUDAPIPE_MEDIA_VIDEO | CUDAPIPE_MEDIA_BAYER, &input, error) ||
      !make_request (&request, frame, &input.layout, &layout, caps, &settings, error))
    return NULL;
  if (request.interlaced && request.out.format.sub_y &&
      !GST_VIDEO_INFO_IS_INTERLACED (&layout.info)) {
    (void) CUDAPIPE_FAIL (error, FRAME,
        "The frame is interlaced, so the caps of a 4:2:0 result must say that it is too.");
    return NULL;
  }

  g_autoptr (GstBuffer) result = choose_output (&call, out, &layout, frame, error);
  if (result && !out && request.out.is_tensor)
    cudapipe_add_letterbox_meta (
        result, &request.placement, input.layout.width, input.layout.height);
  const CudapipePlanes *to =
      result ? cudapipe_call_open_output (&call, result, &layout, error) : NULL;
  return to && run_conversion (&call, &request, input.planes, to, error)
      ? gst_sample_new (result, caps, gst_sample_get_segment (frame), NULL)
      : NULL;
}

static gboolean
check_n_frames (guint n_frames, GError **error)
{
  return (n_frames >= 1 && n_frames <= CUDAPIPE_MAX_ROWS) ||
      CUDAPIPE_FAIL (error, MISUSE, "There are %u frames, but there must be from 1 to %d.",
          n_frames, CUDAPIPE_MAX_ROWS);
}

typedef struct {
  CudapipeWorker *worker;
  CudapipeCrop crop;
} Cropping;

static gboolean
queue_crop (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Cropping *cropping = data;
  CudapipeWorker *worker = cropping->worker;

  return cudapipe_crop_queue (&cropping->crop, worker->kernels, &worker->workspace,
      &worker->areas[CUDAPIPE_AREA_FRAMES], error);
}

static gboolean
open_crop_boxes (
    CudapipeCall *call, GstSample *sample, guint n_rows, CudapipeNumbersArg *boxes, GError **error)
{
  if (!cudapipe_call_open_numbers (call, sample, "boxes", CUDAPIPE_AREA_BOXES, boxes, error))
    return FALSE;
  if (boxes->n_columns != CUDAPIPE_BOX_COLUMNS && boxes->n_columns != CUDAPIPE_MATRIX_COLUMNS)
    return CUDAPIPE_FAIL (error, MISUSE,
        "A row of boxes has a frame's number and then x1, y1, x2, y2 or a 2x3 matrix, so 5 or 7 "
        "numbers and not %d.",
        boxes->n_columns);
  return boxes->n_rows == (int) n_rows ||
      CUDAPIPE_FAIL (
          error, MISUSE, "There are %d boxes, but the tensor has %u rows.", boxes->n_rows, n_rows);
}

GstSample *
cudapipe_converter_crop (CudapipeConverter *converter, GstSample **frames, guint n_frames,
    GstSample *boxes, GstCaps *caps, GstBuffer *out, const GstStructure *options, gpointer stream,
    GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONVERTER (converter), NULL);

  g_auto (CudapipeCall) call = { 0 };
  g_auto (CudapipeRowTensor) tensor = { 0 };
  CudapipeSettings settings;
  CudapipeNumbersArg numbers;
  if (!check_n_frames (n_frames, error) ||
      !cudapipe_read_crop_options (&settings, options, error) ||
      !cudapipe_row_tensor_init (&tensor, caps, error) || !cudapipe_check_writable (out, error) ||
      !cudapipe_call_begin (&call, converter, stream, error) ||
      !open_crop_boxes (&call, boxes, tensor.n_rows, &numbers, error))
    return NULL;

  g_autofree CudapipeRow *rows = g_new (CudapipeRow, n_frames);
  for (guint i = 0; i < n_frames; i++) {
    CudapipeInput input;

    if (!cudapipe_call_open_frame (&call, frames[i], CUDAPIPE_MEDIA_VIDEO, &input, error) ||
        !make_request (&rows[i].request, frames[i], &input.layout, &tensor.row, tensor.row_caps,
            &settings, error))
      return NULL;
    rows[i].planes = input.planes;
    rows[i].pixel_aspect = (float) input.layout.info.par_n / input.layout.info.par_d;
  }

  g_autoptr (GstBuffer) result = choose_output (&call, out, &tensor.whole, NULL, error);
  const CudapipePlanes *to =
      result ? cudapipe_call_open_output (&call, result, &tensor.whole, error) : NULL;
  if (!to)
    return NULL;
  Cropping cropping = { call.worker,
    { rows, n_frames, numbers, settings.framing.add_borders, (CUdeviceptr) to->data[0],
        tensor.row.info.size,
        numbers.n_columns == CUDAPIPE_BOX_COLUMNS ? CUDAPIPE_CROP_BOXES
                                                  : CUDAPIPE_CROP_MATRICES } };
  g_auto (CudapipeSubmission) submission = { .function = queue_crop, .data = &cropping };
  return cudapipe_call_submit (&call, &submission, error)
      ? gst_sample_new (result, caps, NULL, NULL)
      : NULL;
}

typedef struct {
  CudapipeWorker *worker;
  CudapipeDrawnFrame *frames;
  guint n_frames;
  CudapipeNumbersArg boxes, classes;
  CudapipeDrawStyle style;
} Drawing;

static gboolean
queue_drawing (gpointer data, const CudapipeStream *stream, GError **error)
{
  const Drawing *drawing = data;

  return cudapipe_drawer_queue (drawing->worker->drawer, drawing->worker->kernels, drawing->frames,
      drawing->n_frames, &drawing->boxes, &drawing->classes, &drawing->style, error);
}

static gboolean
check_style (const CudapipeDrawStyle *style, GError **error)
{
  if (style->names && g_strv_length ((char **) style->names) > CUDAPIPE_MAX_ROWS)
    return CUDAPIPE_FAIL (error, MISUSE, "There can be at most %d names.", CUDAPIPE_MAX_ROWS);
  for (guint i = 0; i < style->n_hidden; i++) {
    if (style->hidden[i] < 0 || style->hidden[i] >= CUDAPIPE_MAX_ROWS)
      return CUDAPIPE_FAIL (error, MISUSE, "A class to hide must be from 0 to %d, not %d.",
          CUDAPIPE_MAX_ROWS - 1, style->hidden[i]);
  }
  return TRUE;
}

static gboolean
check_outputs (GstBuffer **out, guint n_out, guint n_frames, GError **error)
{
  if (n_out && n_out != n_frames)
    return CUDAPIPE_FAIL (error, MISUSE, "There are %u frames, but %u outputs.", n_frames, n_out);
  for (guint i = 0; i < n_out; i++) {
    if (!cudapipe_check_writable (out[i], error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
open_drawn_boxes (
    CudapipeCall *call, GstSample *boxes, GstSample *classes, Drawing *drawing, GError **error)
{
  if (!boxes)
    return TRUE;
  if (!cudapipe_call_open_numbers (
          call, boxes, "boxes", CUDAPIPE_AREA_BOXES, &drawing->boxes, error) ||
      (classes &&
          !cudapipe_call_open_numbers (
              call, classes, "classes", CUDAPIPE_AREA_CLASSES, &drawing->classes, error)))
    return FALSE;

  int n_boxes = drawing->boxes.n_rows;
  if (drawing->boxes.n_columns != CUDAPIPE_BOX_COLUMNS)
    return CUDAPIPE_FAIL (error, MISUSE,
        "A row of boxes has a frame's number and x1, y1, x2, y2, so 5 numbers and not %d.",
        drawing->boxes.n_columns);
  if (classes && (drawing->classes.n_columns != 1 || drawing->classes.n_rows != n_boxes))
    return CUDAPIPE_FAIL (
        error, MISUSE, "There must be one class for each of the %d boxes.", n_boxes);
  return n_boxes * drawing->n_frames <= CUDAPIPE_MAX_FRAMES_TIMES_BOXES ||
      CUDAPIPE_FAIL (error, MISUSE,
          "%u frames times %d boxes is over the limit of %d. Draw on fewer frames at a time.",
          drawing->n_frames, n_boxes, CUDAPIPE_MAX_FRAMES_TIMES_BOXES);
}

/* Opens one frame for drawing, and gives the sample that will hold the result. `input` must last as
 * long as `drawn`. */
static GstSample *
open_drawn_frame (CudapipeCall *call, GstSample *frame, GstBuffer *out, CudapipeInput *input,
    CudapipeDrawnFrame *drawn, GError **error)
{
  g_autoptr (GstCaps) thumbnail_caps = cudapipe_thumbnail_caps ();
  CudapipeLayout thumbnail;
  CudapipeSettings settings;

  cudapipe_settings_init (&settings);
  if (!cudapipe_layout_from_caps (&thumbnail, thumbnail_caps, error) ||
      !cudapipe_call_open_frame (call, frame, CUDAPIPE_MEDIA_VIDEO, input, error) ||
      !make_request (&drawn->from.request, frame, &input->layout, &thumbnail, thumbnail_caps,
          &settings, error))
    return NULL;

  g_autoptr (GstBuffer) result = choose_output (call, out, &input->layout, frame, error);
  /* DEEP leaves out the metas that refer to the old memory. */
  if (result && !out)
    gst_buffer_copy_into (
        result, gst_sample_get_buffer (frame), GST_BUFFER_COPY_META | GST_BUFFER_COPY_DEEP, 0, -1);
  drawn->from.planes = input->planes;
  drawn->layout = &input->layout;
  drawn->to = result ? cudapipe_call_open_output (call, result, &input->layout, error) : NULL;
  return drawn->to
      ? gst_sample_new (result, gst_sample_get_caps (frame), gst_sample_get_segment (frame), NULL)
      : NULL;
}

GPtrArray *
cudapipe_converter_draw (CudapipeConverter *converter, GstSample **frames, guint n_frames,
    GstSample *boxes, GstSample *classes, const char *const *names, const int *hidden,
    guint n_hidden, GstBuffer **out, guint n_out, const GstStructure *options, gpointer stream,
    GError **error)
{
  g_return_val_if_fail (CUDAPIPE_IS_CONVERTER (converter), NULL);

  g_auto (CudapipeCall) call = { 0 };
  Drawing drawing = { .n_frames = n_frames, .style = { names, hidden, n_hidden } };
  if (!check_n_frames (n_frames, error) || !check_style (&drawing.style, error) ||
      !cudapipe_read_draw_options (&drawing.style, options, error) ||
      !check_outputs (out, n_out, n_frames, error) ||
      !cudapipe_call_begin (&call, converter, stream, error) ||
      !open_drawn_boxes (&call, boxes, classes, &drawing, error))
    return NULL;

  g_autoptr (GPtrArray) results =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);
  g_autofree CudapipeInput *inputs = g_new (CudapipeInput, n_frames);
  g_autofree CudapipeDrawnFrame *drawn = g_new (CudapipeDrawnFrame, n_frames);
  for (guint i = 0; i < n_frames; i++) {
    GstSample *result =
        open_drawn_frame (&call, frames[i], n_out ? out[i] : NULL, &inputs[i], &drawn[i], error);

    if (!result)
      return NULL;
    g_ptr_array_add (results, result);
  }

  drawing.frames = drawn;
  drawing.worker = call.worker;
  if (!call.worker->drawer)
    call.worker->drawer = cudapipe_drawer_new (&call.worker->stream);
  g_auto (CudapipeSubmission) submission = { .function = queue_drawing, .data = &drawing };
  gboolean submitted = cudapipe_call_submit (&call, &submission, error);
  cudapipe_drawer_end (call.worker->drawer, submission.end);
  return submitted ? g_steal_pointer (&results) : NULL;
}
