/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/launch-shape.h"

#define WIDEST_ACCESS 16
#define MAX_UNROLLED_TAPS 16

/* Tiles of this size leave room for several blocks on a multiprocessor. The larger limit is what
 * every GPU gives a block. */
#define PREFERRED_SHARED_BYTES (28 << 10)
#define MAX_SHARED_BYTES (48 << 10)

typedef struct {
  int threads_x, threads_y, block_height;
} TileShape;

static const TileShape tile_shapes[] = {
  { 64, 2, 8 },
  { 64, 2, 4 },
  { 32, 4, 2 },
  { 32, 4, 1 },
  { 16, 4, 1 },
};

static int
divide_up (int length, int unit)
{
  return (length + unit - 1) / unit;
}

/* The fewest pixels that make whole words and whole chroma samples. */
static int
group_width (const CudapipeFormat *format)
{
  return format->packing == CUDAPIPE_PACKING_V210 ? 6 : 1 << format->sub_x;
}

static int
round_to_multiple_of_both (int width, int group)
{
  int multiple = width;

  while (multiple % group)
    multiple += width;
  return multiple;
}

/* As many pixels as fill one of the widest accesses, so that a warp touches memory with no gaps. */
static int
pixels_per_access (const CudapipeFormat *format, int most)
{
  while (most > 1 && most * format->components[0].step > WIDEST_ACCESS)
    most /= 2;
  return most;
}

static void
set_grid (CudapipeStep *step)
{
  const CudapipeRecipe *recipe = &step->recipe;
  int height = recipe->fields ? GST_ROUND_UP_4 (step->pass.out_height) : step->pass.out_height;

  step->block[0] = recipe->threads_x;
  step->block[1] = recipe->threads_y;
  step->grid[0] = divide_up (step->pass.out_width, recipe->threads_x * recipe->block_width);
  step->grid[1] = divide_up (height, recipe->threads_y * recipe->block_height);
}

static int
direct_block_width (const CudapipeRecipe *recipe)
{
  int in = group_width (&recipe->in), out = group_width (&recipe->out);
  int width = in == 6 || out == 6
      ? 6
      : pixels_per_access (&recipe->out, pixels_per_access (&recipe->in, 8));

  if (recipe->source == CUDAPIPE_SOURCE_DEMOSAIC)
    in = 2;
  return round_to_multiple_of_both (round_to_multiple_of_both (width, in), out);
}

void
cudapipe_shape_blocks (CudapipeStep *step)
{
  CudapipeRecipe *recipe = &step->recipe;

  recipe->threads_x = 32;
  recipe->threads_y = 4;
  if (step->generic) {
    recipe->block_width = group_width (&recipe->out) == 6 ? 6 : 4;
    recipe->block_height = 2;
  } else if (recipe->source == CUDAPIPE_SOURCE_DIRECT ||
      recipe->source == CUDAPIPE_SOURCE_DEMOSAIC) {
    recipe->block_width = direct_block_width (recipe);
    recipe->block_height = 2;
  } else if (recipe->source != CUDAPIPE_SOURCE_PERIODIC) {
    recipe->block_width = group_width (&recipe->out);
    recipe->block_height = 1 << recipe->out.sub_y;
  }
  set_grid (step);
}

/* The most chunks that `n_entries` neighbouring entries read, wherever they start. */
static int
count_chunks (const CudapipeTaps *taps, int n_entries, int chunk_size)
{
  int most = 1;

  for (int i = 0; i < taps->length; i++) {
    int one = taps->first[i], other = taps->first[MIN (i + n_entries, taps->length) - 1];
    most = MAX (most,
        (MAX (one, other) + taps->count - 1) / chunk_size - MIN (one, other) / chunk_size + 1);
  }
  return most;
}

static gsize
measure_tile (CudapipeStep *step, const CudapipeTaps *x, int n_kinds)
{
  const CudapipeRecipe *recipe = &step->recipe;
  CudapipePassArg *pass = &step->pass;
  int width = recipe->threads_x * recipe->block_width +
      cudapipe_chroma_margin (recipe->write_x, recipe->out.sub_x);
  int height = recipe->threads_y * recipe->block_height +
      cudapipe_chroma_margin (recipe->write_y, recipe->out.sub_y);
  gsize floats_per_line = 0;

  for (int kind = 0; kind < n_kinds; kind++) {
    int chunk_size = kind ? recipe->chunk >> recipe->in.sub_x : recipe->chunk;
    int n_chunks = count_chunks (&x[kind], recipe->transposed ? height : width, chunk_size);
    pass->tile_chunks[kind] = n_chunks;
    pass->tile_reciprocals[kind] = ((1U << 31) + n_chunks - 1) / n_chunks;
    /* A transposed tile is read down its columns, which this spreads over the banks. */
    pass->tile_pitches[kind] =
        GST_ROUND_UP_4 (n_chunks * chunk_size) | (recipe->transposed ? 4 : 0);
  }
  for (int c = 0; c < 4; c++) {
    if (recipe->in.components[c].depth)
      floats_per_line += pass->tile_pitches[n_kinds == 2 && (c == 1 || c == 2)];
  }
  return floats_per_line * sizeof (float) * (recipe->transposed ? width : height);
}

gboolean
cudapipe_shape_tiles (CudapipeStep *step, const CudapipeTaps *x, const CudapipeTaps *y, int n_kinds)
{
  CudapipeStep tiled = *step;
  CudapipeRecipe *recipe = &tiled.recipe;
  gsize bytes = G_MAXSIZE;

  recipe->block_width = group_width (&recipe->out);
  recipe->chunk = group_width (&recipe->in) == 6 ? 6 : pixels_per_access (&recipe->in, 8);
  for (guint i = 0; i < G_N_ELEMENTS (tile_shapes) && bytes > PREFERRED_SHARED_BYTES; i++) {
    recipe->threads_x = tile_shapes[i].threads_x;
    recipe->threads_y = tile_shapes[i].threads_y;
    recipe->block_height = recipe->fields
        ? 2
        : MAX (tile_shapes[i].block_height / MIN (recipe->block_width, 4), 1 << recipe->out.sub_y);
    bytes = measure_tile (&tiled, x, n_kinds);
  }
  if (bytes > MAX_SHARED_BYTES)
    return FALSE;

  for (int kind = 0; kind < n_kinds; kind++) {
    recipe->taps_x[kind] = x[kind].count <= MAX_UNROLLED_TAPS ? x[kind].count : 0;
    recipe->taps_y[kind] = y[kind].count <= MAX_UNROLLED_TAPS ? y[kind].count : 0;
  }
  tiled.shared_bytes = bytes;
  set_grid (&tiled);
  *step = tiled;
  return TRUE;
}
