/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/rows/draw.h"

#include "memory/copy.h"
#include "render/graphics/boxes.h"
#include "render/lone-kernel.h"
#include "render/rows/crop.h"

#define ANNOTATE_THREADS 64
#define THUMBNAIL_BYTES (sizeof (guint32) * CUDAPIPE_THUMBNAIL_SIDE * CUDAPIPE_THUMBNAIL_SIDE)
#define MAX_LABEL_BYTES (64 << 20)

enum {
  CLASSES,
  LABELS,
  SIZES,
  GRAPHICS,
  TO_HIDE,
  THUMBNAILS,
  CROPPED_FRAMES,
  N_AREAS,
};

struct CudapipeDrawer {
  CudapipeStream stream;
  CudapipeWorkspace workspace;
  CudapipeLoneKernel kernel;
  CudapipePainter *painter;
  CudapipeLabeller *labeller;
  CudapipeArea areas[N_AREAS];
  GByteArray *sizes; /* what is in SIZES */
  char *style;       /* stands for what is in CLASSES and LABELS */
  guint n_classes;
};

CudapipeDrawer *
cudapipe_drawer_new (const CudapipeStream *stream)
{
  CudapipeDrawer *drawer = g_new0 (CudapipeDrawer, 1);

  drawer->stream = *stream;
  g_object_ref (stream->context);
  cudapipe_workspace_init (&drawer->workspace, &drawer->stream);
  drawer->painter = cudapipe_painter_new (stream);
  drawer->labeller = cudapipe_labeller_new ();
  drawer->sizes = g_byte_array_new ();
  return drawer;
}

void
cudapipe_drawer_free (CudapipeDrawer *drawer)
{
  for (int i = 0; i < N_AREAS; i++)
    cudapipe_workspace_release (&drawer->workspace, &drawer->areas[i]);
  cudapipe_lone_kernel_release (&drawer->kernel, &drawer->workspace);
  cudapipe_workspace_clear (&drawer->workspace);
  cudapipe_painter_free (drawer->painter);
  cudapipe_labeller_free (drawer->labeller);
  g_object_unref (drawer->stream.context);
  g_byte_array_unref (drawer->sizes);
  g_free (drawer->style);
  g_free (drawer);
}

GstCaps *
cudapipe_thumbnail_caps (void)
{
  return gst_caps_new_simple ("other/tensors", "types", G_TYPE_STRING, "uint8", "dimensions",
      G_TYPE_STRING,
      "3:" G_STRINGIFY (CUDAPIPE_THUMBNAIL_SIDE) ":" G_STRINGIFY (CUDAPIPE_THUMBNAIL_SIDE) ":1",
      NULL);
}

static char *
describe_style (const CudapipeDrawStyle *style)
{
  GString *text = g_string_new (NULL);

  g_string_append_printf (text, "%d", style->text_size);
  for (guint i = 0; i < style->n_hidden; i++)
    g_string_append_printf (text, ",%d", style->hidden[i]);
  for (guint i = 0; style->names && style->names[i]; i++)
    g_string_append_printf (text, ";%zu:%s", strlen (style->names[i]), style->names[i]);
  return g_string_free (text, FALSE);
}

static gboolean
render_labels (CudapipeDrawer *drawer, const CudapipeDrawStyle *style, GArray *classes,
    GArray *pixels, GError **error)
{
  for (guint i = 0; style->text_size && style->names && style->names[i]; i++) {
    const CudapipeBitmap *label =
        cudapipe_labeller_render (drawer->labeller, style->names[i], style->text_size);
    CudapipeClassArg known = { FALSE, pixels->len, label ? label->width : 0,
      label ? label->height : 0 };

    if (!cudapipe_labels_are_available ())
      return CUDAPIPE_FAIL (error, UNAVAILABLE,
          "Labels need Pango, which this build lacks. Build gst-cudapipe again with it, or set "
          "text-size to 0.");
    g_array_append_val (classes, known);
    if (label)
      g_array_append_vals (pixels, label->pixels, label->width * label->height);
    if (pixels->len * sizeof (guint32) > MAX_LABEL_BYTES)
      return CUDAPIPE_FAIL (error, MISUSE,
          "The labels take over %d MiB. Give fewer names, or a smaller text-size.",
          MAX_LABEL_BYTES >> 20);
  }
  return TRUE;
}

static gboolean
upload (CudapipeDrawer *drawer, int area, gconstpointer data, gsize size, GError **error)
{
  return cudapipe_workspace_upload (&drawer->workspace, &drawer->areas[area], data, size, error);
}

/* The host does not know which classes there are, so every label goes to the GPU, once. */
static gboolean
upload_classes (CudapipeDrawer *drawer, const CudapipeDrawStyle *style, GError **error)
{
  g_autofree char *description = describe_style (style);

  if (g_strcmp0 (description, drawer->style) == 0)
    return TRUE;
  g_autoptr (GArray) classes = g_array_new (FALSE, TRUE, sizeof (CudapipeClassArg));
  g_autoptr (GArray) pixels = g_array_new (FALSE, FALSE, sizeof (guint32));

  if (!render_labels (drawer, style, classes, pixels, error))
    return FALSE;
  for (guint i = 0; i < style->n_hidden; i++) {
    g_array_set_size (classes, MAX (classes->len, (guint) style->hidden[i] + 1));
    g_array_index (classes, CudapipeClassArg, style->hidden[i]).is_hidden = TRUE;
  }
  g_clear_pointer (&drawer->style, g_free);
  if (!upload (drawer, CLASSES, classes->data, classes->len * sizeof (CudapipeClassArg), error) ||
      !upload (drawer, LABELS, pixels->data, pixels->len * sizeof (guint32), error))
    return FALSE;
  drawer->style = g_steal_pointer (&description);
  drawer->n_classes = classes->len;
  return TRUE;
}

static gpointer
address_of (const CudapipeDrawer *drawer, int area)
{
  return (gpointer) drawer->areas[area].pointer;
}

static gsize
list_size (guint n_boxes)
{
  return sizeof (CudapipeGraphic) * CUDAPIPE_GRAPHICS_PER_BOX * n_boxes;
}

static gboolean
prepare (CudapipeDrawer *drawer, const CudapipeDrawnFrame *frames, guint n_frames, guint n_boxes,
    GError **error)
{
  g_autofree int *sizes = g_new (int, (gsize) 2 * n_frames);
  CudapipeWorkspace *workspace = &drawer->workspace;
  CudapipeArea *areas = drawer->areas;
  guint n_loaded = 0;

  for (gsize i = 0; i < n_frames; i++) {
    sizes[2 * i] = frames[i].layout->width;
    sizes[2 * i + 1] = frames[i].layout->height;
  }
  return cudapipe_lone_kernel_load (
             &drawer->kernel, drawer->stream.context, "rows", "annotate", &n_loaded, error) &&
      cudapipe_painter_prepare (drawer->painter, &n_loaded, error) &&
      cudapipe_workspace_update (
          workspace, &areas[SIZES], drawer->sizes, sizes, sizeof (int) * 2 * n_frames, error) &&
      cudapipe_workspace_reserve (
          workspace, &areas[GRAPHICS], n_frames * list_size (n_boxes), error) &&
      cudapipe_workspace_reserve (
          workspace, &areas[TO_HIDE], sizeof (float) * CUDAPIPE_BOX_COLUMNS * n_boxes, error) &&
      cudapipe_workspace_reserve (workspace, &areas[THUMBNAILS], THUMBNAIL_BYTES * n_boxes, error);
}

static gboolean
make_graphics (CudapipeDrawer *drawer, guint n_frames, const CudapipeNumbersArg *boxes,
    const CudapipeNumbersArg *classes, int thickness, GError **error)
{
  CudapipeAnnotateArg job = { *boxes, *classes, address_of (drawer, CLASSES),
    address_of (drawer, LABELS), drawer->n_classes, n_frames, address_of (drawer, SIZES), thickness,
    .graphics = address_of (drawer, GRAPHICS), .to_hide = address_of (drawer, TO_HIDE),
    .thumbnails = address_of (drawer, THUMBNAILS) };

  for (guint i = 0; i < CUDAPIPE_N_CLASS_COLORS; i++)
    cudapipe_palette_color (i, job.colors[i]);
  return CUDAPIPE_CALL (error, cuLaunchKernel, drawer->kernel.function,
      (boxes->n_rows - 1) / ANNOTATE_THREADS + 1, n_frames, 1, ANNOTATE_THREADS, 1, 1, 0,
      drawer->stream.handle, (gpointer[]){ &job }, NULL);
}

static gboolean
make_thumbnails (CudapipeDrawer *drawer, CudapipeRowKernels *kernels,
    const CudapipeDrawnFrame *frames, guint n_frames, int n_boxes, GError **error)
{
  g_autofree CudapipeRow *rows = g_new (CudapipeRow, n_frames);
  CudapipeCrop crop = { rows, n_frames,
    { address_of (drawer, TO_HIDE), CUDAPIPE_NUMBER_FLOAT32, n_boxes, CUDAPIPE_BOX_COLUMNS }, FALSE,
    drawer->areas[THUMBNAILS].pointer, THUMBNAIL_BYTES, CUDAPIPE_CROP_THUMBNAILS };

  for (guint i = 0; i < n_frames; i++) {
    rows[i] = frames[i].from;
    /* BGRx gives the byte order of a bitmap, with an opaque alpha. */
    rows[i].request.out.format = cudapipe_format_of_video (GST_VIDEO_FORMAT_BGRx);
  }
  return cudapipe_crop_queue (
      &crop, kernels, &drawer->workspace, &drawer->areas[CROPPED_FRAMES], error);
}

gboolean
cudapipe_drawer_queue (CudapipeDrawer *drawer, CudapipeRowKernels *kernels,
    const CudapipeDrawnFrame *frames, guint n_frames, const CudapipeNumbersArg *boxes,
    const CudapipeNumbersArg *classes, const CudapipeDrawStyle *style, GError **error)
{
  int n_boxes = boxes->n_rows;

  if (n_boxes &&
      !(prepare (drawer, frames, n_frames, n_boxes, error) &&
          upload_classes (drawer, style, error) &&
          make_graphics (drawer, n_frames, boxes, classes, style->thickness, error) &&
          (!style->n_hidden ||
              make_thumbnails (drawer, kernels, frames, n_frames, n_boxes, error))))
    return FALSE;

  for (guint i = 0; i < n_frames; i++) {
    const CudapipeDrawnFrame *frame = &frames[i];
    const CudapipeRequest *request = &frame->from.request;
    CudapipeCanvas canvas = { &request->in, frame->to, request->interlaced };

    if (frame->to->data[0] != frame->from.planes->data[0] &&
        !cudapipe_copy_async (frame->to, frame->from.planes, frame->layout, &drawer->stream, error))
      return FALSE;
    if (n_boxes &&
        !cudapipe_painter_queue_from_device (drawer->painter, &canvas,
            drawer->areas[GRAPHICS].pointer + i * list_size (n_boxes),
            CUDAPIPE_GRAPHICS_PER_BOX * n_boxes, error))
      return FALSE;
  }
  return TRUE;
}

void
cudapipe_drawer_end (CudapipeDrawer *drawer, CudapipeMark *end)
{
  cudapipe_painter_end_frame (drawer->painter, end);
  cudapipe_workspace_end_frame (&drawer->workspace, end);
}
