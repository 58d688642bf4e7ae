/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Queues all the work of a mix on one stream, frame after frame: the effects' inputs, the layers,
 * the effects and the graphics. Only one thread uses a mixer. */
#pragma once

#include "effects/chain.h"
#include "render/graphics/painter.h"
#include "render/layers/layer.h"

typedef struct CudapipeMixer CudapipeMixer;

/* All that a mix's kernels depend on. */
typedef struct {
  CudapipePicture out;
  gboolean interlaced;
  CudapipeChain *chain;
  GArray *pictures; /* of CudapipePicture: those that layers may be like. It must not change. */
} CudapipeMixSetup;

/* A picture for the effects that declare an //!input of this name. */
typedef struct {
  const char *name;
  int width, height;
  GArray *layers; /* of CudapipeLayer */
  CudapipePainter *painter;
} CudapipeMixInput;

typedef struct {
  float background[2][4];
  const GArray *layers; /* of CudapipeLayer, from the bottom up */
  const GArray *inputs; /* of CudapipeMixInput */
  const CudapipePlanes *out;
  GstClockTime stream_time;
  guint index;
  const GArray *regions;    /* of CudapipeLabelledBox; may be NULL */
  CudapipePainter *painter; /* it draws after the effects */
} CudapipeMixFrame;

/* Whether a kernel that is made for these pictures can draw that one. */
gboolean cudapipe_pictures_include (const GArray *pictures, const CudapipePicture *picture);

/* Loads the setup's kernels into the context, from any thread, so that a mixer can then change to
 * it with no wait. */
gboolean cudapipe_mixer_preload (
    CudapipeContext *context, const CudapipeMixSetup *setup, guint *n_compiles, GError **error);

/* The stream must outlast the mixer's last launch, but not the mixer. */
CudapipeMixer *cudapipe_mixer_new (const CudapipeStream *stream);
/* Does not wait. */
void cudapipe_mixer_free (CudapipeMixer *mixer);

/* Whether its kernels can draw such a picture. */
gboolean cudapipe_mixer_can_draw (const CudapipeMixer *mixer, const CudapipePicture *picture);

/* Call for each frame. It loads kernels only for a new output or chain, or if told that the frame
 * has pictures that it cannot draw yet. */
gboolean cudapipe_mixer_prepare (CudapipeMixer *mixer, const CudapipeMixSetup *setup,
    gboolean has_new_pictures, guint *n_compiles, GError **error);

/* An empty painter for one of the frame's pictures. Use the same number for it in each frame. */
CudapipePainter *cudapipe_mixer_begin_graphics (CudapipeMixer *mixer, guint number);

/* Under the stream's guard. Even if it fails, mark the stream and end the frame. */
gboolean cudapipe_mixer_queue_frame (
    CudapipeMixer *mixer, const CudapipeMixFrame *frame, guint *n_launches, GError **error);
/* Gives the fenced block that the frame's results will arrive in, or NULL if it has none. */
GstMemory *cudapipe_mixer_end_frame (CudapipeMixer *mixer, CudapipeMark *end);

/* The next frame has no previous one. */
void cudapipe_mixer_forget_history (CudapipeMixer *mixer);
