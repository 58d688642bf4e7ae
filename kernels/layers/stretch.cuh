/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the built-in effects read an //!input, whose size need not be the picture's. */
#pragma once

#include <cudapipe/kernel.cuh>

// Pixel (x, y) of the input, once that is stretched to the picture's size.
static __device__ __forceinline__ float4
stretched (Image input, int x, int y, const Position &at)
{
  if (input.width == at.width && input.height == at.height)
    return input.at (x, y);
  float column = (x + 0.5f) * input.width / at.width - 0.5f;
  float row = (y + 0.5f) * input.height / at.height - 0.5f;

  // A line takes its colour from the field of the same moment.
  if (at.interlaced && !at.field && input.height > 1) {
    int parity = y & 1;

    input.rows += parity * input.pitch;
    input.pitch *= 2;
    input.height = (input.height + 1 - parity) / 2;
    row = 0.5f * (row - parity);
  }
  return input.sample (column, row);
}
