/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws one picture from its layers in one launch, frame after frame, and keeps the memory that
 * this needs. Only one thread uses a blender. */
#pragma once

#include "render/effect-state.h"
#include "render/layers/layer-kernel.h"

typedef struct CudapipeBlender CudapipeBlender;

typedef struct {
  const CudapipeLayerKernel *kernel;
  const CudapipeLayerCanvas *canvas;
  const GArray *layers; /* of CudapipeLayer, from the bottom up */
  const CudapipePlanes *out;

  /* For the effects that are fused into the kernel. */
  CudapipeEffectState *const *effects;
  guint n_effects;
  CudapipeMoment moment;
} CudapipeBlending;

CudapipeBlender *cudapipe_blender_new (CudapipeWorkspace *workspace);
/* Does not wait. */
void cudapipe_blender_free (CudapipeBlender *blender);

/* Gets all the memory that these layers can need, wherever they go. */
gboolean cudapipe_blender_reserve_layers (
    CudapipeBlender *blender, const CudapipeBlending *blending, GError **error);

/* Under the stream's guard, once the layers have their memory. A layer that has moved has its
 * tables of taps filled in first. */
gboolean cudapipe_blender_queue (
    CudapipeBlender *blender, const CudapipeBlending *blending, GError **error);

/* For a picture that is only read by later launches: gives planes in the blender's own memory. */
gboolean cudapipe_blender_reserve_picture (CudapipeBlender *blender, const CudapipePicture *picture,
    CudapipePlanes *planes, GError **error);
