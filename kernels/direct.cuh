/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sources for a picture that stays where it is: each thread reads its own block with wide loads. */
#pragma once

#include "block.cuh"

namespace cudapipe
{

CUDAPIPE_INLINE const char *
input_row (const Format &format, const Pass &pass, int c, int y)
{
  int plane = format.components[c].plane;
  return pass.in[plane] + (long long) y * pass.in_pitch[plane];
}

CUDAPIPE_INLINE void
set_channel (float4 &color, int c, float value)
{
  (c == 0 ? color.x : c == 1 ? color.y : c == 2 ? color.z : color.w) = value;
}

struct Between {
  int first; // of two samples, counted from the block's first
  float share_of_second;
};

CUDAPIPE_INLINE Between
find_samples (int mode, int sub, int pixel)
{
  int halves = mode == CHROMA_KEPT ? 2 * (pixel >> sub << sub)
                                   : 2 * pixel - (mode == CHROMA_CENTRED ? (1 << sub) - 1 : 0);
  return { halves >> (sub + 1), (halves & ((2 << sub) - 1)) / (float) (2 << sub) };
}

CUDAPIPE_INLINE float
interpolate (float first, float second, float share_of_second)
{
  return share_of_second == 0 ? first : fmaf (second - first, share_of_second, first);
}

// Every sample that the block could need is asked for, and the compiler drops the unused ones.
template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
read_component (
    const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block, int c, bool inside)
{
  const Format &format = recipe.in;
  int across = sub_x (format, c), down = sub_y (format, c);
  int x = block.x >> across, y = block.y >> down, count = WIDTH >> across;
  int last_x = subsampled (pass.in_width, across) - 1,
      last_y = subsampled (pass.in_height, down) - 1;
  float codes[MARGIN_Y + HEIGHT + 1][MARGIN_X + WIDTH + 1] = {};

  CUDAPIPE_UNROLL
  for (int j = -MARGIN_Y; j <= HEIGHT; j++) {
    if (j > HEIGHT >> down)
      break;
    const char *row = input_row (format, pass, c,
        j < 0        ? max (y + j, 0)
            : j == 0 ? y
                     : min (y + j, last_y));
    float *line = codes[MARGIN_Y + j] + MARGIN_X;

    load_run<WIDTH> (format, c, row, x, count, inside, last_x, line);
    line[-2] = load_sample (format, c, row, max (x - 2, 0));
    line[-1] = load_sample (format, c, row, max (x - 1, 0));
    line[count] = load_sample (format, c, row, min (x + count, last_x));
  }

  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    Between u = find_samples (recipe.read_x, across, column),
            v = find_samples (recipe.read_y, down, row);
    const float *upper = codes[MARGIN_Y + v.first] + MARGIN_X + u.first,
                *lower = codes[MARGIN_Y + v.first + 1] + MARGIN_X + u.first;
    set_channel (color, c,
        interpolate (interpolate (upper[0], lower[0], v.share_of_second),
            interpolate (upper[1], lower[1], v.share_of_second), u.share_of_second));
  });
}

template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
read_components (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block, bool inside)
{
  CUDAPIPE_UNROLL
  for (int c = 0; c < 4; c++) {
    if (recipe.in.components[c].depth)
      read_component (recipe, pass, block, c, inside);
  }
}

template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
read_direct (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block)
{
  block.for_each (recipe, [] (float4 &color, int, int) { color = make_float4 (0, 0, 0, 0); });
  if (block.x + WIDTH <= pass.in_width)
    read_components (recipe, pass, block, true);
  else
    read_components (recipe, pass, block, false);
  block.for_each (
      recipe, [&] (float4 &color, int, int) { color = decode (recipe, pass.decode, color); });
}

// Mirroring keeps the colour of a place. In a frame of 1 pixel that cannot be had.
CUDAPIPE_INLINE int
mirror (int at, int length)
{
  at = abs (at);
  at = at < length ? at : 2 * (length - 1) - at;
  return clamp (abs (at), 0, length - 1);
}

// Malvar, He and Cutler: bilinear interpolation, corrected by the gradient of the known colour.
template <typename Sample>
CUDAPIPE_INLINE float4
demosaic (bool red_column, bool red_row, Sample s)
{
  float centre = s (0, 0), diagonal = s (-1, -1) + s (1, -1) + s (-1, 1) + s (1, 1);
  float near_x = s (-1, 0) + s (1, 0), near_y = s (0, -1) + s (0, 1);
  float far_x = s (-2, 0) + s (2, 0), far_y = s (0, -2) + s (0, 2);

  if (red_column == red_row) {
    float green = 0.5f * centre + 0.25f * (near_x + near_y) - 0.125f * (far_x + far_y);
    float opposite = 0.75f * centre + 0.25f * diagonal - 0.1875f * (far_x + far_y);
    return red_row ? make_float4 (centre, green, opposite, 0)
                   : make_float4 (opposite, green, centre, 0);
  }
  float shared = 0.625f * centre - 0.125f * diagonal;
  float beside = shared + 0.5f * near_x - 0.125f * far_x + 0.0625f * far_y;
  float above = shared + 0.5f * near_y - 0.125f * far_y + 0.0625f * far_x;
  return red_row ? make_float4 (beside, centre, above, 0) : make_float4 (above, centre, beside, 0);
}

// Blocks start at even coordinates, so each pixel's colour is known when this is compiled.
template <int WIDTH, int HEIGHT>
CUDAPIPE_INLINE void
read_demosaic (const Recipe &recipe, const Pass &pass, Block<WIDTH, HEIGHT> &block)
{
  constexpr int LEFT = MARGIN_X + 2, TOP = MARGIN_Y + 2;
  const Format &format = recipe.in;
  float codes[TOP + HEIGHT + 2][LEFT + WIDTH + 2];

  auto read = [&] (bool inside) {
    CUDAPIPE_UNROLL
    for (int j = -TOP; j < HEIGHT + 2; j++) {
      const char *row = input_row (format, pass, 0, mirror (block.y + j, pass.in_height));
      CUDAPIPE_UNROLL
      for (int i = -LEFT; i < WIDTH + 2; i += 2) {
        float *pair = &codes[TOP + j][LEFT + i];
        if (inside) {
          load_run<2> (format, 0, row, block.x + i, 2, true, 0, pair);
        } else {
          pair[0] = load_sample (format, 0, row, mirror (block.x + i, pass.in_width));
          pair[1] = load_sample (format, 0, row, mirror (block.x + i + 1, pass.in_width));
        }
      }
    }
  };
  if (block.x >= LEFT && block.x + WIDTH + 2 <= pass.in_width)
    read (true);
  else
    read (false);

  block.for_each (recipe, [&] (float4 &color, int column, int row) {
    color = decode (recipe, pass.decode,
        demosaic ((column & 1) == format.red_x, (row & 1) == format.red_y,
            [&] (int i, int j) { return codes[TOP + row + j][LEFT + column + i]; }));
  });
}

} // namespace cudapipe
