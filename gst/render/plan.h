/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a request and a chain of effects into passes over numbered images, with the fewest launches
 * that will do. It needs no GPU and takes microseconds, so a plan can be made for every frame. */
#pragma once

#include "effects/chain.h"
#include "render/request.h"

typedef enum {
  CUDAPIPE_IMAGE_INPUT,
  CUDAPIPE_IMAGE_OUTPUT,
  CUDAPIPE_IMAGE_TEMPORARY, /* it has memory from the pass that writes it to the last that reads it
                             */
  CUDAPIPE_IMAGE_KEPT,      /* it belongs to an effect, which reads it again in the next frame */
} CudapipeImageKind;

typedef struct {
  CudapipeImageKind kind;
  CudapipePicture picture;
  gsize offset; /* of a temporary, in the plan's scratch memory */
  guint link;   /* of the effect that keeps it, or whose buffer it is */
  const CudapipeField
      *buffer; /* the member of Params that every pass of that effect may read it by */
} CudapipeImage;

/* Where a pass's kernel comes from. */
typedef enum {
  CUDAPIPE_CODE_RECIPE,  /* compiled from the pass's recipe, with its effects fused in */
  CUDAPIPE_CODE_FRAME,   /* a frame kernel, which is a pass by itself */
  CUDAPIPE_CODE_COMMON,  /* prebuilt, for the common formats */
  CUDAPIPE_CODE_GENERIC, /* prebuilt, for all formats, and slow */
  CUDAPIPE_CODE_WEIGHTS, /* prebuilt, and no pass of a plan: it fills the tables of taps */
} CudapipeCode;

typedef struct CudapipeSampler CudapipeSampler;

/* One launch. */
typedef struct {
  guint from, to;       /* the numbers of its images */
  CudapipeParity field; /* unless it is NONE, the pass sees only these lines of both */
  guint first_link, n_links;
  CudapipeCode code;
  guint grid[2], block[2], shared_bytes;

  const CudapipeField *buffer; /* that it fills, by the effect's function of that name; or NULL */
  guint kept; /* unless it is 0, the image into which it also copies its input, for //!previous */
  int format_index;           /* in a frame kernel's list of formats */
  gboolean is_for_one_format; /* that kernel is compiled for argument.recipe.in alone */

  /* For every other pass. Planes are still missing, and taps are offsets into the plan's tables. */
  const CudapipeSampler *sampler;
  CudapipePassArg argument;
  CudapipeWeightsArg weights;
  guint n_entries; /* of its longest table of taps; 0 if it has none */
} CudapipePass;

/* Which kernels a plan may use. */
typedef enum {
  /* The plan has the same kernels for every crop, size and direction. */
  CUDAPIPE_PLAN_GENERAL = 1 << 0,
  /* Passes with no effect use that prebuilt kernel, if it can serve them. */
  CUDAPIPE_PLAN_COMMON = 1 << 1,
  CUDAPIPE_PLAN_GENERIC = 1 << 2,
  /* The common kernel moves the picture before pixel effects see it. That costs a pass, but spares
   * the compiler a general sampler, which takes it a second. */
  CUDAPIPE_PLAN_MOVES_APART = 1 << 3,
} CudapipePlanFlags;

typedef struct {
  GArray *images, *passes;
  gsize scratch_size, tables_size;
  gboolean exposes_input; /* to a frame kernel that could write to it */
} CudapipePlan;

void cudapipe_plan_init (CudapipePlan *plan, const CudapipeRequest *request,
    const CudapipeChain *chain, CudapipePlanFlags flags);
/* Refuses a chain that cannot run on this input. A plan would leave out the effects to blame. */
gboolean cudapipe_plan_check (
    const CudapipeRequest *request, const CudapipeChain *chain, GError **error);

/* The size of the picture that a link is given. Up to a kernel that resizes, it is not yet scaled.
 */
GstVideoRectangle cudapipe_plan_input_size (
    const CudapipeRequest *request, const CudapipeChain *chain, guint link);
/* The size and format of one of its buffers. */
CudapipePicture cudapipe_plan_buffer_picture (const CudapipeRequest *request,
    const CudapipeChain *chain, guint link, const CudapipeBuffer *buffer);

/* Accepts a zeroed plan. */
void cudapipe_plan_clear (CudapipePlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudapipePlan, cudapipe_plan_clear)

/* Its passes in words, for the log. */
char *cudapipe_plan_describe (const CudapipePlan *plan, const CudapipeChain *chain);

static inline CudapipePass *
cudapipe_plan_pass (const CudapipePlan *plan, guint number)
{
  return &g_array_index (plan->passes, CudapipePass, number);
}

static inline CudapipeImage *
cudapipe_plan_image (const CudapipePlan *plan, guint number)
{
  return &g_array_index (plan->images, CudapipeImage, number);
}
