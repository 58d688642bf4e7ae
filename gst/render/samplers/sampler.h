/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sampler is the way in which a pass's threads come by their pixels. Each has a file here, which
 * says when it serves and shapes its launch, and a header of the same name in kernels/samplers/. */
#pragma once

#include "render/pass.h"

/* In bytes, of one load or store. */
#define CUDAPIPE_WIDEST_ACCESS 16

struct CudapipeSampler {
  const char *name; /* its header is NAME.cuh, and has the function sample_NAME */
  gboolean (*serves) (const CudapipePass *pass, const CudapipePassJob *job);
  /* Completes the pass. Tables of taps go at `tables_size`, which grows. */
  void (*shape) (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size);
};

extern const CudapipeSampler cudapipe_previous_sampler, cudapipe_window_sampler,
    cudapipe_filter_sampler, cudapipe_demosaic_sampler, cudapipe_direct_sampler,
    cudapipe_placed_sampler, cudapipe_periodic_sampler, cudapipe_tiled_sampler;

/* The fastest that serves. */
const CudapipeSampler *cudapipe_sampler_for (const CudapipePass *pass, const CudapipePassJob *job);

/* The fewest pixels that make whole words and whole chroma samples. */
int cudapipe_format_group_width (const CudapipeFormat *format);

/* A block's width that fills the widest accesses to both formats, so that a warp touches memory
 * with no gaps. It is a multiple of `in_group` and of the output's group. */
int cudapipe_widest_block (const CudapipeRecipe *recipe, int in_group);

/* 2 if the input has subsampled components as well as full-size ones, and otherwise 1. */
int cudapipe_count_kinds (const CudapipeRecipe *recipe);

/* The shared memory that one line of a tile takes, for all the components of this kind. */
int cudapipe_tile_line_bytes (const CudapipePass *pass, int kind);

/* Lays out the tables of a pass whose axes have their counts, for an output up to this size. */
void cudapipe_place_tables (CudapipePass *pass, int width, int height, gsize *tables_size);

/* Shapes a launch that has one thread for each block of this size. */
void cudapipe_shape_threads (
    CudapipePass *pass, int width, int height, int threads_x, int threads_y);
/* The same with a warp along each row of blocks. */
void cudapipe_shape_blocks (CudapipePass *pass, int width, int height);
/* A sampler's `shape` for the smallest blocks that the output allows. */
void cudapipe_shape_groups (CudapipePass *pass, const CudapipePassJob *job, gsize *tables_size);
