/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of cudamix, which its files share. mix.c is its GStreamer side, negotiation.c chooses
 * its caps, setup.c has its kernels loaded ahead, and frame.c makes each output frame. */
#pragma once

#include "elements/mix/pad.h"
#include "render/graphics/labels.h"
#include "render/layers/mixer.h"
#include "stage/chain-editor.h"
#include "stage/stage.h"

#define CUDAPIPE_MIX_MAX_PADS 64

typedef enum {
  CUDAPIPE_BACKGROUND_CHECKER,
  CUDAPIPE_BACKGROUND_BLACK,
  CUDAPIPE_BACKGROUND_WHITE,
  CUDAPIPE_BACKGROUND_TRANSPARENT,
} CudapipeBackground;

typedef struct {
  CudapipeBackground background;
  guint background_color;
  gboolean zero_size_is_unscaled;
  guint max_threads;
} CudapipeMixSettings;

typedef struct {
  GstVideoAggregator parent;
  CudapipeStage stage;
  CudapipeChainEditor *editor;

  /* Under the object lock. */
  CudapipeMixSettings settings;
  guint n_requests;
  CudapipeMixSetup setup;  /* for the next kernels. It has no chain, and until the first frame a
                              width of 0 */
  GArray *loaded_pictures; /* the latest of its lists whose kernels are loaded, or NULL */
  guint n_lists, loaded_number; /* count those lists */

  /* The mixing thread's. */
  CudapipePadFormat out;
  CudapipeMixer *mixer;
  guint frame_index;
  CudapipeLabeller *labeller;
} CudapipeMix;

#define CUDAPIPE_MIX(object) ((CudapipeMix *) (object))

/* mix.c. Any thread may call. */

CudapipeMixSettings cudapipe_mix_get_settings (CudapipeMix *self);
/* References to the sink pads, from the bottom up. */
GPtrArray *cudapipe_mix_list_pads (CudapipeMix *self);

/* children.c: the pads and then the effects, as GstChildProxy children. */

void cudapipe_mix_child_proxy_init (gpointer interface, gpointer unused);

/* negotiation.c */

GstCaps *cudapipe_mix_template_caps (void);
/* What a sink pad can take. */
GstCaps *cudapipe_mix_get_sink_caps (CudapipeMix *self, GstPad *pad, GstCaps *filter);
/* The fixed output caps among those that downstream allows, or empty caps. */
GstCaps *cudapipe_mix_choose_caps (CudapipeMix *self, GstCaps *allowed);

/* setup.c */

/* A CudapipeChainPrepare. */
gboolean cudapipe_mix_prepare_chain (GstElement *element, CudapipeChain *chain, GError **error);
/* On the pad's own thread, for caps that are on their way. If they need a new kernel, it is this
 * input that waits for the compiler, and not the mix. */
gboolean cudapipe_mix_prepare_caps (
    CudapipeMix *self, CudapipeMixPad *pad, GstCaps *caps, GError **error);
/* On the mixing thread, for a frame that has these pictures. */
gboolean cudapipe_mix_prepare_frame (CudapipeMix *self, CudapipeChain *chain, gboolean interlaced,
    const GArray *pictures, GError **error);

/* frame.c */

/* `out` is empty but for its timestamps. */
GstFlowReturn cudapipe_mix_frame (CudapipeMix *self, GstBuffer *out, GError **error);
