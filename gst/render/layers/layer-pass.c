/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/layers/layer-pass.h"

#include "render/axis.h"
#include "render/pass.h"
#include "render/samplers/sampler.h"

#define BLOCK_HEIGHT 2
#define TILE_HEIGHT (CUDAPIPE_LAYER_TILE_BLOCKS * BLOCK_HEIGHT)
#define LEAST_BLOCK_WIDTH 4
#define PLANE_LINES_BYTES (TILE_HEIGHT * CUDAPIPE_PLANE_LINE_LENGTH * sizeof (float))

gboolean
cudapipe_layer_hides (const CudapipeLayer *layer)
{
  return layer->blend == CUDAPIPE_OPERATOR_SOURCE ||
      (layer->alpha == 1 && !layer->picture.format.components[3].depth);
}

CudapipePicture
cudapipe_picture_as_float (const CudapipePicture *picture)
{
  return (CudapipePicture){ cudapipe_format_of_float4 (), picture->width, picture->height,
    { GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_RGB, picture->colorimetry.transfer,
        picture->colorimetry.primaries },
    .peak = picture->peak };
}

GstVideoRectangle
cudapipe_rectangle_intersect (const GstVideoRectangle *one, const GstVideoRectangle *other)
{
  int left = MAX (one->x, other->x), top = MAX (one->y, other->y);
  gint64 right = MIN ((gint64) one->x + one->w, (gint64) other->x + other->w);
  gint64 bottom = MIN ((gint64) one->y + one->h, (gint64) other->y + other->h);

  if (right <= left || bottom <= top)
    return (GstVideoRectangle){ 0 };
  return (GstVideoRectangle){ left, top, right - left, bottom - top };
}

static CudapipePlacement
whole_picture (const CudapipePicture *picture)
{
  GstVideoRectangle whole = { 0, 0, picture->width, picture->height };
  return (CudapipePlacement){ whole, whole };
}

static int
block_width_of (const CudapipePicture *canvas)
{
  return MAX (cudapipe_format_group_width (&canvas->format), LEAST_BLOCK_WIDTH);
}

CudapipePass
cudapipe_canvas_work_out (const CudapipeLayerCanvas *canvas, guint n_links)
{
  const CudapipePicture *out = &canvas->picture;
  CudapipeRequest request = { cudapipe_picture_as_float (out), *out };
  CudapipePassJob job = { &request, CUDAPIPE_PLAN_GENERAL, request.in, *out, whole_picture (out),
    canvas->interlaced, .is_placed = TRUE, .is_last = TRUE };
  CudapipePass pass = { .n_links = n_links };
  CudapipeRecipe *recipe = &pass.argument.recipe;
  gsize no_tables = 0;

  cudapipe_pass_work_out (&pass, &job, &no_tables);
  /* The samplers would take a float input in the recipe to be every layer's. */
  recipe->in = (CudapipeFormat){ 0 };
  recipe->block_width = block_width_of (out);
  recipe->block_height = BLOCK_HEIGHT;
  recipe->margin_x = out->cosited_x ? recipe->margin_x : 0;
  recipe->geometry.fields = canvas->interlaced;
  pass.block[0] = recipe->threads_x = CUDAPIPE_TILE_THREADS;
  pass.block[1] = recipe->threads_y = 1;
  pass.grid[0] = (out->width - 1) / (CUDAPIPE_LAYER_TILE_BLOCKS * recipe->block_width) + 1;
  pass.grid[1] = (out->height - 1) / TILE_HEIGHT + 1;
  return pass;
}

/* The primaries of SD, HD and sRGB are so close that converting between them would only make a
 * picture differ from what every other mixer shows. */
static gboolean
has_wide_gamut (const CudapipePicture *picture)
{
  GstVideoColorPrimaries primaries = picture->colorimetry.primaries;

  return primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ||
      primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTERP431 ||
      primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432 ||
      primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTEST428 ||
      primaries == GST_VIDEO_COLOR_PRIMARIES_ADOBERGB;
}

/* The engine's pass from the layer to R'G'B'A. Its tiles and tables are still those of a pass that
 * is alone. */
static CudapipePass
work_out_alone (const CudapipeLayer *layer, const CudapipePicture *canvas)
{
  CudapipeRequest request = { layer->picture, cudapipe_picture_as_float (canvas),
    .options = { layer->method, .antialias = TRUE, .tone_map = CUDAPIPE_TONE_MAP_BT2390,
        .alpha_mode = CUDAPIPE_ALPHA_MODE_WEIGHTED } };
  CudapipePassJob job = { &request, CUDAPIPE_PLAN_GENERAL, request.in, request.out,
    layer->placement, layer->interlaced, .is_last = TRUE };
  CudapipePass pass = { 0 };
  gsize no_tables = 0;

  if (has_wide_gamut (&layer->picture) || has_wide_gamut (canvas))
    request.options.primaries_mode = GST_VIDEO_PRIMARIES_MODE_FAST;
  cudapipe_pass_work_out (&pass, &job, &no_tables);
  return pass;
}

CudapipeRecipe
cudapipe_layer_recipe (const CudapipePicture *picture, const CudapipePicture *canvas)
{
  CudapipeLayer layer = { *picture, .placement = whole_picture (picture) };

  return work_out_alone (&layer, canvas).argument.recipe;
}

/* Whether each of the layer's chroma samples lands on one of the canvas. */
static gboolean
keeps_chroma (const CudapipeLayer *layer, const CudapipeLayerCanvas *canvas)
{
  const CudapipePicture *in = &layer->picture, *out = &canvas->picture;
  const GstVideoRectangle *source = &layer->placement.source, *target = &layer->placement.target;
  gboolean by_field = out->format.sub_y && canvas->interlaced;

  return out->format.sub_x && in->format.sub_x == out->format.sub_x &&
      in->format.sub_y == out->format.sub_y && in->cosited_x == out->cosited_x &&
      (by_field ? layer->interlaced : in->cosited_y == out->cosited_y) &&
      layer->placement.direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      !cudapipe_placement_scales (&layer->placement) &&
      (target->x - source->x) % (1 << out->format.sub_x) == 0 &&
      (target->y - source->y) % (1 << (out->format.sub_y + by_field)) == 0;
}

/* CAN_READ_DIRECTLY in kernels/layers/read.cuh. */
static gboolean
can_skip_tile (const CudapipePassArg *stored)
{
  return stored->recipe.margin_x <= 1 && !stored->recipe.margin_y;
}

/* What read_common_direct asks of its frame and its blocks. */
static gboolean
is_direct (const CudapipeLayer *layer, const CudapipePassArg *stored)
{
  const CudapipePicture *in = &layer->picture;
  const GstVideoRectangle *source = &layer->placement.source, *target = &layer->placement.target;
  gboolean by_field = stored->recipe.geometry.fields;
  int width = stored->recipe.block_width, height = BLOCK_HEIGHT << by_field;

  return can_skip_tile (stored) && in->format.sub_x <= 1 && !in->cosited_y &&
      !(by_field && in->format.sub_y) && in->width % width == 0 && in->height % height == 0 &&
      layer->placement.direction == GST_VIDEO_ORIENTATION_IDENTITY &&
      !cudapipe_placement_scales (&layer->placement) && (target->x - source->x) % width == 0 &&
      (target->y - source->y) % height == 0;
}

/* Whether decoding the layer and encoding it again would change nothing. */
static gboolean
keeps_codes (
    const CudapipeLayer *layer, const CudapipePassArg *read, const CudapipeLayerCanvas *canvas)
{
  const CudapipePicture *in = &layer->picture, *out = &canvas->picture;

  return memcmp (&in->format, &out->format, sizeof in->format) == 0 &&
      !in->format.components[3].depth && layer->alpha == 1 &&
      in->colorimetry.range == out->colorimetry.range &&
      in->colorimetry.matrix == out->colorimetry.matrix &&
      read->recipe.light == CUDAPIPE_LIGHT_UNCHANGED;
}

/* What kernels/layers/planes.cuh asks of a layer that has the canvas's format. */
static gboolean
can_scale_planes (const CudapipeRecipe *recipe, const CudapipePassArg *stored)
{
  return can_skip_tile (stored) && recipe->in.sub_x == 1 &&
      recipe->in.packing == CUDAPIPE_PACKING_LITTLE_ENDIAN && !recipe->geometry.transposed &&
      !recipe->geometry.fields && stored->out_width % 2 == 0 && stored->out_height % 2 == 0;
}

/* The columns, with the margin, whose input fits in the lines of planes.cuh. 0 if too few do. */
static int
count_plane_columns (const CudapipePass *pass, int margin)
{
  /* A line is loaded in whole words, and chroma may have two components in it. */
  const int slack = 16, fewest = 8;

  for (int width = pass->argument.recipe.geometry.tile_width; width >= fewest; width /= 2) {
    int length = MAX (cudapipe_axis_count_lines (&pass->weights.axes[0][0], width + margin),
        2 * cudapipe_axis_count_lines (&pass->weights.axes[0][1], width + margin));

    if (length + slack <= CUDAPIPE_PLANE_LINE_LENGTH)
      return width + margin;
  }
  return 0;
}

/* The two rows of a block share their taps' lines. In an interlaced canvas they are two apart, even
 * where the layer is progressive. */
static void
count_taps (CudapipeAxis *x, CudapipeAxis *y, int row_step)
{
  y->partner = row_step;
  x->count = cudapipe_axis_count_taps (x);
  y->count = cudapipe_axis_count_taps (y);
  if (row_step > 1 && !y->fields)
    y->count = MIN (y->count + (y->crop_length - 1) / y->length + 1,
        GST_VIDEO_SUB_SCALE (y->sub, y->frame_length));
}

/* Gives the size of the shared memory. */
static guint
fit_tile (CudapipePass *pass, const CudapipePassArg *stored)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  int *lines = pass->argument.tile_lines, n_kinds = cudapipe_count_kinds (recipe);
  int bytes[] = { cudapipe_tile_line_bytes (pass, 0), cudapipe_tile_line_bytes (pass, 1) };

  for (int kind = 0; kind < n_kinds; kind++)
    lines[kind] = cudapipe_axis_count_lines (&pass->weights.axes[1][kind],
        TILE_HEIGHT - 1 + 2 * stored->recipe.margin_y * stored->row_step);
  recipe->geometry.in_parts =
      (gint64) lines[0] * bytes[0] + (gint64) lines[1] * bytes[1] > CUDAPIPE_LAYER_SHARED_BYTES;
  for (int kind = 0; recipe->geometry.in_parts && kind < n_kinds; kind++)
    lines[kind] = CUDAPIPE_LAYER_SHARED_BYTES / (bytes[0] + bytes[1]);
  return lines[0] * bytes[0] + lines[1] * bytes[1];
}

/* Each entry has a first sample and its weights. Those of the entries inside the layer add up to a
 * few times the input's length, and each of the others, up to a tile on either side, can weigh the
 * whole input. */
gsize
cudapipe_layer_tables_size (const CudapipePicture *picture, const CudapipePicture *canvas)
{
  const gsize taps_an_entry = 20, taps_a_sample = 8;
  gsize tiles[] = { (gsize) CUDAPIPE_LAYER_TILE_BLOCKS * block_width_of (canvas), TILE_HEIGHT };
  gsize lengths[] = { canvas->width, canvas->height }, n_floats = 0;
  gsize samples = MAX (picture->width, picture->height);

  for (int i = 0; i < 2; i++) {
    gsize outside = 2 * (tiles[i] + CUDAPIPE_LEAD);
    n_floats += (lengths[i] + outside) * taps_an_entry + (outside + taps_a_sample) * samples;
  }
  return n_floats * sizeof (float) * (picture->format.sub_x ? 2 : 1);
}

static CudapipeTaps
move_taps (CudapipeTaps taps, int entries)
{
  return (CudapipeTaps){ taps.first + entries, taps.weights + (gssize) 4 * entries, taps.stride };
}

/* The tables span only the tiles that the layer touches, but the kernel counts their entries from
 * the canvas's corner. */
static void
place_tables (CudapipePass *pass, const GstVideoRectangle *visible, const CudapipePassArg *stored,
    guint64 tables, gsize *size)
{
  int tiles[] = { pass->argument.recipe.geometry.tile_width, TILE_HEIGHT };
  int starts[] = { visible->x / tiles[0] * tiles[0], visible->y / tiles[1] * tiles[1] };
  int last_x = visible->x + visible->w - 1 + stored->recipe.margin_x;
  int last_y = visible->y + visible->h - 1 + stored->recipe.margin_y * stored->row_step;

  pass->n_entries = 0;
  cudapipe_place_tables (pass, (last_x / tiles[0] + 1) * tiles[0] - starts[0],
      (last_y / tiles[1] + 1) * tiles[1] - starts[1], size);
  for (int i = 0; i < 2; i++) {
    for (int kind = 0; kind < cudapipe_count_kinds (&pass->argument.recipe); kind++) {
      CudapipeAxis *axis = &pass->weights.axes[i][kind];

      axis->taps = cudapipe_axis_find_taps (axis, tables);
      (i ? pass->argument.y : pass->argument.x)[kind] = move_taps (axis->taps, -starts[i]);
      axis->start -= starts[i];
    }
  }
}

void
cudapipe_layer_work_out (CudapipeLayerPass *made, const CudapipeLayer *layer,
    const CudapipeLayerCanvas *canvas, const CudapipePass *stored, guint64 tables)
{
  CudapipePass pass = work_out_alone (layer, &canvas->picture);
  CudapipePassArg *argument = &pass.argument;
  CudapipeGeometry *geometry = &argument->recipe.geometry;
  const CudapipeGeometry *wanted = &stored->argument.recipe.geometry;
  const GstVideoRectangle *visible = &layer->visible;
  gboolean keeps = keeps_chroma (layer, canvas);

  /* The first pixel of each group must then be the sample itself, as a co-sited one is anyway. */
  for (int i = 0; keeps && i < 2; i++) {
    if (pass.weights.axes[i][1].mode != CUDAPIPE_CHROMA_COSITED)
      pass.weights.axes[i][1].mode = CUDAPIPE_CHROMA_KEPT;
  }
  *geometry = (CudapipeGeometry){ pass.weights.axes[0][1].mode, pass.weights.axes[1][1].mode,
    wanted->write_x, wanted->write_y, wanted->fields, .transposed = geometry->transposed,
    .weighted = geometry->weighted,
    .tile_width = CUDAPIPE_LAYER_TILE_BLOCKS * stored->argument.recipe.block_width };
  argument->tile_height = TILE_HEIGHT;
  for (int kind = 0; kind < cudapipe_count_kinds (&argument->recipe); kind++)
    count_taps (
        &pass.weights.axes[0][kind], &pass.weights.axes[1][kind], stored->argument.row_step);
  made->shared_bytes = fit_tile (&pass, &stored->argument);
  gboolean is_alike = keeps_codes (layer, argument, canvas);
  gboolean direct = is_direct (layer, &stored->argument);
  int plane_columns = is_alike && can_scale_planes (&argument->recipe, &stored->argument)
      ? count_plane_columns (&pass, stored->argument.recipe.margin_x)
      : 0;
  if (plane_columns)
    made->shared_bytes = MAX (made->shared_bytes, PLANE_LINES_BYTES);
  made->tables_size = 0;
  place_tables (&pass, visible, &stored->argument, tables, &made->tables_size);

  /* Where the frame's own corner would be, which is what a direct read needs. */
  argument->left -= layer->placement.source.x;
  argument->top -= layer->placement.source.y;
  for (int plane = 0; plane < 4; plane++) {
    argument->in[plane] = (const char *) layer->planes.data[plane];
    argument->in_pitch[plane] = layer->planes.pitch[plane];
  }
  made->weights = pass.weights;
  made->n_entries = pass.n_entries;
  made->argument =
      (CudapipeLayerArg){ visible->x, visible->y, visible->x + visible->w, visible->y + visible->h,
        .hides = cudapipe_layer_hides (layer), .is_direct = direct, .keeps_chroma = keeps,
        .can_copy = is_alike && direct && (keeps || !layer->picture.format.sub_x),
        .plane_columns = plane_columns, .blend = layer->blend, .alpha = layer->alpha,
        .pass = *argument };
}
