/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/graphics/boxes.h"

#include "render/effect-state.h"

/* The Params of kernels/effects/boxes.cu, up to its regions. */
typedef struct {
  float color[4];
  gint32 thickness, text_size;
} Style;

static const guint32 palette[] = { 0x00C853, 0xFF3D3D, 0x2979FF, 0xFFD600, 0xE040FB, 0x00E5FF,
  0xFF9100, 0xFF80AB, 0xB2FF59, 0x7C4DFF, 0x00897B };

static gboolean
is_boxes (const CudapipeLink *link)
{
  return link->kernel->built_in && g_str_equal (link->kernel->origin, "boxes.cu");
}

guint
cudapipe_chain_count_boxes (const CudapipeChain *chain)
{
  guint count = 0;

  for (guint i = 0; i < chain->n_links; i++)
    count += is_boxes (&chain->links[i]);
  return count;
}

static Style
read_style (const CudapipeLink *link, GstClockTime stream_time)
{
  g_autofree guint8 *params = g_malloc (link->kernel->params_size);
  g_autofree CudapipeTable **no_tables = g_new (CudapipeTable *, link->kernel->n_fields);
  Style style;

  cudapipe_link_snapshot (link, stream_time, params, no_tables);
  memcpy (&style, params, sizeof style);
  return style;
}

void
cudapipe_palette_color (guint number, float color[4])
{
  guint32 rgb = palette[number % G_N_ELEMENTS (palette)];

  for (int c = 0; c < 3; c++)
    color[c] = (rgb >> (16 - 8 * c) & 255) / 255.0f;
  color[3] = 1;
}

/* The colour of a label is the same in every run, which its quark is not. */
static CudapipeGraphic
outline_of (const CudapipeLabelledBox *region, const Style *style, const GstVideoRectangle *area)
{
  const CudapipeBox *box = &region->box;
  CudapipeGraphic outline = { area->x + box->x, area->y + box->y, area->x + box->x + box->width,
    area->y + box->y + box->height, style->thickness };
  guint number = region->label ? g_str_hash (g_quark_to_string (region->label)) : 0;

  if (style->color[3] > 0)
    memcpy (outline.color, style->color, sizeof outline.color);
  else
    cudapipe_palette_color (number, outline.color);
  return outline;
}

/* On a plate of the outline's colour, which stands on the box, or inside it if there is no room. */
static void
add_label (CudapipePainter *painter, CudapipeBitmap *text, const CudapipeGraphic *outline,
    const GstVideoRectangle *area)
{
  const float *color = outline->color;
  float ink = 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2] > 0.5 ? 0 : 1;
  int right = area->x + area->w, left = MAX (MIN (outline->left, right - text->width), area->x);
  int top = outline->top - text->height >= area->y ? outline->top - text->height : outline->top;
  CudapipeGraphic plate = { left, top, MIN (left + text->width, right),
    MIN (top + text->height, area->y + area->h), 0, { color[0], color[1], color[2], color[3] } };

  cudapipe_painter_add (painter, &plate, NULL);
  cudapipe_painter_add (painter,
      &(CudapipeGraphic){ plate.left, plate.top, plate.right, plate.bottom, 0, { ink, ink, ink, 1 },
          .step = { 1, 1 } },
      text);
}

gboolean
cudapipe_boxes_paint (CudapipePainter *painter, CudapipeLabeller *labeller,
    const CudapipeChain *chain, GstClockTime stream_time, const GArray *regions,
    const GstVideoRectangle *area)
{
  gboolean has_labels = FALSE;

  for (guint link = 0; link < chain->n_links; link++) {
    if (!is_boxes (&chain->links[link]))
      continue;
    Style style = read_style (&chain->links[link], stream_time);

    /* Labels go over all the outlines, so that they can be read in a crowd. */
    for (guint i = 0; i < regions->len; i++) {
      CudapipeGraphic outline =
          outline_of (&g_array_index (regions, CudapipeLabelledBox, i), &style, area);
      cudapipe_painter_add (painter, &outline, NULL);
    }
    for (guint i = 0; i < regions->len && style.text_size; i++) {
      const CudapipeLabelledBox *region = &g_array_index (regions, CudapipeLabelledBox, i);
      CudapipeGraphic outline = outline_of (region, &style, area);
      CudapipeBitmap *text = region->label
          ? cudapipe_labeller_render (labeller, g_quark_to_string (region->label), style.text_size)
          : NULL;

      has_labels |= region->label != 0;
      if (text)
        add_label (painter, text, &outline, area);
    }
  }
  return !has_labels || cudapipe_labels_are_available ();
}
