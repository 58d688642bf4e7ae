/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns boxes and classes into the graphics that graphics/paint.cu draws. A thread has one box in
 * one frame's list, and leaves blanks there if the box belongs to another frame. */
#define CUDAPIPE_GENERIC

#include <cudapipe/graphics/abi.h>
#include <cudapipe/rows/numbers.cuh>

namespace cudapipe
{
using Graphic = CudapipeGraphic;

// Rounds outwards, so that hiding leaves nothing. Gives whether any of it is in the frame.
CUDAPIPE_INLINE bool
place_box (const float *edges, int width, int height, Graphic &box)
{
  float left = edges[0], top = edges[1], right = edges[2], bottom = edges[3];

  if (!(left < right && top < bottom && left < width && top < height && right > 0 && bottom > 0))
    return false;
  box.left = floorf (fmaxf (left, 0.0f)), box.right = ceilf (fminf (right, width));
  box.top = floorf (fmaxf (top, 0.0f)), box.bottom = ceilf (fminf (bottom, height));
  return true;
}

CUDAPIPE_INLINE void
set_color (Graphic &graphic, float red, float green, float blue)
{
  graphic.color[0] = red, graphic.color[1] = green, graphic.color[2] = blue, graphic.color[3] = 1;
}

// The box's edges show the centres of its outer cells, so the cells beyond those never show.
CUDAPIPE_INLINE void
cover_with (Graphic &box, const unsigned *thumbnail)
{
  int width = box.right - box.left, height = box.bottom - box.top;

  set_color (box, 1, 1, 1);
  box.pixels = thumbnail;
  box.width = box.height = CUDAPIPE_THUMBNAIL_SIDE;
  box.step[0] = (count_cells (width) - 1.0f) / width;
  box.step[1] = (count_cells (height) - 1.0f) / height;
  box.start[0] = box.step[0] / 2, box.start[1] = box.step[1] / 2;
}

// On a plate of the outline's colour, which stands on the box, or inside it if there is no room.
CUDAPIPE_INLINE void
place_label (const Graphic &box, const CudapipeClassArg &label, const unsigned *pixels,
    int frame_width, Graphic &plate, Graphic &text)
{
  const float *color = box.color;
  float ink = 0.2126f * color[0] + 0.7152f * color[1] + 0.0722f * color[2] > 0.5f ? 0 : 1;

  plate.left = max (min (box.left, frame_width - label.width), 0);
  plate.top = box.top >= label.height ? box.top - label.height : box.top;
  plate.right = plate.left + label.width, plate.bottom = plate.top + label.height;
  text = plate;
  set_color (plate, color[0], color[1], color[2]);
  set_color (text, ink, ink, ink);
  text.pixels = pixels + label.first_pixel;
  text.width = label.width, text.height = label.height, text.premultiplied = true;
  text.step[0] = text.step[1] = 1;
}

extern "C" __global__ void
cudapipe_annotate (CUDAPIPE_ARGUMENT CudapipeAnnotateArg job)
{
  int row = blockIdx.x * blockDim.x + threadIdx.x, frame = blockIdx.y, n_boxes = job.boxes.n_rows;

  if (row >= n_boxes)
    return;
  int width = job.sizes[2 * frame], height = job.sizes[2 * frame + 1];
  float given[CUDAPIPE_BOX_COLUMNS], given_class[1] = {};
  read_numbers (job.boxes, row, given);
  if (job.classes.data)
    read_numbers (job.classes, row, given_class);

  int owner = as_index (given[0], job.n_frames);
  int number = as_index (given_class[0], 1 << 24);
  CudapipeClassArg known =
      number >= 0 && number < job.n_known ? job.known[number] : CudapipeClassArg{};
  Graphic box = {}, plate = {}, text = {};
  bool is_shown = owner == frame && place_box (given + 1, width, height, box);

  if (is_shown && known.is_hidden) {
    cover_with (box, job.thumbnails + row * CUDAPIPE_THUMBNAIL_SIDE * CUDAPIPE_THUMBNAIL_SIDE);
  } else if (is_shown) {
    const float *color = job.colors[max (number, 0) % CUDAPIPE_N_CLASS_COLORS];

    set_color (box, color[0], color[1], color[2]);
    box.thickness = job.thickness;
    if (known.width)
      place_label (box, known, job.labels, width, plate, text);
    if (!job.thickness)
      box = {};
  }

  // Labels go over all the boxes, so that they can be read in a crowd.
  Graphic *list = (Graphic *) job.graphics + frame * CUDAPIPE_GRAPHICS_PER_BOX * n_boxes;
  list[row] = box;
  list[n_boxes + 2 * row] = plate;
  list[n_boxes + 2 * row + 1] = text;
  if (frame == max (owner, 0)) {
    float *to = job.to_hide + row * CUDAPIPE_BOX_COLUMNS;

    to[0] = box.pixels ? frame : -1;
    to[1] = box.left, to[3] = box.right;
    to[2] = box.top, to[4] = box.bottom;
  }
}
} // namespace cudapipe
