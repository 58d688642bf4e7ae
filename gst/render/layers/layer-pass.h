/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out the arguments of the kernel that draws layers. Each layer is a pass of the tiled
 * sampler, and all have the canvas's tiles. It needs no GPU. */
#pragma once

#include "render/layers/layer.h"
#include "render/plan.h"

#define CUDAPIPE_LAYER_SHARED_BYTES (40 << 10)

/* The pass that stores the canvas, after the first `n_links` effects of a chain. */
CudapipePass cudapipe_canvas_work_out (const CudapipeLayerCanvas *canvas, guint n_links);

/* How a picture is read for this canvas. Only its `in` and `light` are the same for every layer. */
CudapipeRecipe cudapipe_layer_recipe (
    const CudapipePicture *picture, const CudapipePicture *canvas);

typedef struct {
  CudapipeLayerArg argument;
  CudapipeWeightsArg weights;
  guint n_entries; /* of its longest table of taps */
  guint shared_bytes;
  gsize tables_size;
} CudapipeLayerPass;

/* `stored` is the canvas's pass, and `tables` where the layer's tables of taps will be. The
 * argument's `format` is left to the caller. */
void cudapipe_layer_work_out (CudapipeLayerPass *made, const CudapipeLayer *layer,
    const CudapipeLayerCanvas *canvas, const CudapipePass *stored, guint64 tables);

/* The most that a layer's tables can take, wherever it goes and however it is cropped or scaled. */
gsize cudapipe_layer_tables_size (const CudapipePicture *picture, const CudapipePicture *canvas);
