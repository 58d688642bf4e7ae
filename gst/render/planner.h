/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of a plan in the making, and the steps that add to it. */
#pragma once

#include "render/plan.h"

enum {
  CUDAPIPE_INPUT_IMAGE,
  CUDAPIPE_OUTPUT_IMAGE,
};

/* A pass grows until something needs a finished image. */
typedef struct {
  CudapipePlan *plan;
  const CudapipeRequest *request;
  const CudapipeChain *chain;
  CudapipePlanFlags flags;
  GstVideoRectangle size; /* of the picture that effects see, with no borders */
  guint current;          /* the last image that was finished */

  /* What the growing pass will do to it. */
  gboolean is_placed; /* the crop, turn and scaling are behind it */
  guint first_link, n_links;
  int repetition;
  gboolean wants_window;       /* it starts with a filter that reads little */
  guint kept;                  /* as in CudapipePass */
  const CudapipeField *buffer; /* if it runs that buffer's function, and not the entry point */
} CudapipePlanner;

CudapipePicture cudapipe_planner_float_picture (int width, int height);
CudapipePicture cudapipe_planner_working_picture (const CudapipePlanner *planner);
/* Valid until the next image is added. */
const CudapipePicture *cudapipe_planner_current_picture (const CudapipePlanner *planner);
guint cudapipe_planner_add_image (
    CudapipePlanner *planner, CudapipeImageKind kind, CudapipePicture picture);
guint cudapipe_planner_add_temporary (CudapipePlanner *planner, CudapipePicture picture);
/* A general plan is ready for the picture to move, even while it does not. */
gboolean cudapipe_planner_has_move_pending (const CudapipePlanner *planner);
gboolean cudapipe_planner_has_work_pending (const CudapipePlanner *planner);
void cudapipe_planner_move_on (CudapipePlanner *planner, guint image);
/* Adds the growing pass, for one field or for the whole frame. */
void cudapipe_planner_add_launch (CudapipePlanner *planner, guint target, CudapipeParity field);
void cudapipe_planner_finish_as_float (CudapipePlanner *planner);
void cudapipe_planner_finish_into (CudapipePlanner *planner, guint target);
gboolean cudapipe_planner_goes_by_field (const CudapipePlanner *planner, guint link);
void cudapipe_planner_join_pass (CudapipePlanner *planner, guint link);

/* These are in planner-frame.c. */
void cudapipe_planner_add_frame_kernel (CudapipePlanner *planner, guint link);
/* How many links at the start of the chain take the input's mosaic as it is. */
guint cudapipe_planner_count_raw_links (const CudapipeRequest *request, const CudapipeChain *chain);
gboolean cudapipe_planner_takes_only_mosaics (const CudapipeKernel *kernel);
/* It sees the whole mosaic, and leaves the crop, the turn and the scaling still to be done. */
void cudapipe_planner_add_raw_kernel (CudapipePlanner *planner, guint link);
