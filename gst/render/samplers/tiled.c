/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For any crop, turn and ratio. The choice of tile changes only the speed. */
#include "render/samplers/sampler.h"

#include "render/axis.h"

/* Tiles of this size leave room for several on a multiprocessor, on every GPU. */
#define MAX_SHARED_BYTES (40 << 10)
/* With fewer tiles than this, a large GPU is not full. */
#define ENOUGH_TILES 500

typedef struct {
  int width, height;
} Size;

/* From the largest, which repeat the least work at their edges. After a quarter turn a tile's
 * height runs along the input's rows, which are best read in long pieces. */
static const Size upright_tiles[] = { { 128, 32 }, { 64, 32 }, { 64, 16 }, { 32, 16 }, { 32, 8 },
  { 32, 4 } };
static const Size turned_tiles[] = { { 64, 64 }, { 32, 64 }, { 32, 32 }, { 16, 32 }, { 16, 16 },
  { 16, 4 } };
#define N_TILES G_N_ELEMENTS (upright_tiles)
/* The tiles after this one leave most threads idle, and are only for when memory is short. */
#define SMALLEST_GOOD_TILE 2

static int
count_components (const CudapipeRecipe *recipe, int kind)
{
  int count = 0;

  for (int c = 0; c < 4; c++)
    count += recipe->in.components[c].depth &&
        (cudapipe_count_kinds (recipe) == 2 && (c == 1 || c == 2)) == kind;
  return count;
}

int
cudapipe_tile_line_bytes (const CudapipePass *pass, int kind)
{
  const CudapipeRecipe *recipe = &pass->argument.recipe;
  int width = recipe->geometry.tile_width >> pass->weights.axes[0][kind].out_sub;

  return count_components (recipe, kind) * (CUDAPIPE_LEAD + width) * (int) sizeof (float);
}

static gint64
tile_bytes (const CudapipePass *pass)
{
  return (gint64) pass->argument.tile_lines[0] * cudapipe_tile_line_bytes (pass, 0) +
      (gint64) pass->argument.tile_lines[1] * cudapipe_tile_line_bytes (pass, 1);
}

static void
set_tile (CudapipePass *pass, Size size)
{
  CudapipePassArg *argument = &pass->argument;
  CudapipeRecipe *recipe = &argument->recipe;

  recipe->geometry.tile_width = size.width / 4 * recipe->block_width;
  argument->tile_height = size.height;
  pass->grid[0] = (argument->out_width - 1) / recipe->geometry.tile_width + 1;
  pass->grid[1] = (argument->out_height - 1) / size.height + 1;
  for (int kind = 0; kind < cudapipe_count_kinds (recipe); kind++)
    argument->tile_lines[kind] = cudapipe_axis_count_lines (
        &pass->weights.axes[1][kind], size.height - 1 + 2 * recipe->margin_y * argument->row_step);
}

static void
choose_tile (CudapipePass *pass, gboolean shares_launch)
{
  CudapipePassArg *argument = &pass->argument;
  const Size *sizes = argument->recipe.geometry.transposed ? turned_tiles : upright_tiles;

  for (guint i = 0; i < N_TILES; i++) {
    set_tile (pass, sizes[i]);
    if (tile_bytes (pass) <= MAX_SHARED_BYTES &&
        (i >= SMALLEST_GOOD_TILE || shares_launch || pass->grid[0] * pass->grid[1] >= ENOUGH_TILES))
      return;
  }
  argument->recipe.geometry.in_parts = TRUE;
  for (int kind = 0; kind < cudapipe_count_kinds (&argument->recipe); kind++)
    argument->tile_lines[kind] = MAX_SHARED_BYTES /
        (cudapipe_tile_line_bytes (pass, 0) + cudapipe_tile_line_bytes (pass, 1));
}

static void
shape (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size)
{
  CudapipeRecipe *recipe = &pass->argument.recipe;
  CudapipeGeometry *geometry = &recipe->geometry;

  recipe->block_width = MAX (cudapipe_format_group_width (&recipe->out), 4);
  recipe->block_height = 2;
  pass->block[0] = recipe->threads_x = CUDAPIPE_TILE_THREADS;
  pass->block[1] = recipe->threads_y = 1;
  /* The two rows of a block share their input lines, so they must be of one field. */
  geometry->fields = job->interlaced;

  for (int kind = 0; kind < cudapipe_count_kinds (recipe); kind++) {
    CudapipeAxis *x = &pass->weights.axes[0][kind], *y = &pass->weights.axes[1][kind];

    y->partner = y->out_sub ? 0 : pass->argument.row_step;
    x->count = cudapipe_axis_count_taps (x);
    y->count = cudapipe_axis_count_taps (y);
  }
  choose_tile (pass, job->shares_launch);
  pass->shared_bytes = tile_bytes (pass);
  /* The tables reach to the end of the last tile, so that no kernel has to clamp an entry. */
  cudapipe_place_tables (pass, pass->grid[0] * geometry->tile_width,
      pass->grid[1] * pass->argument.tile_height, tables_size);
}

const CudapipeSampler cudapipe_tiled_sampler = { "tiled", NULL, shape };
