/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the boxes and classes that a model has left on the GPU. Any bits may be there. */
#pragma once

#include <cudapipe/pass/format.cuh>
#include <cudapipe/rows/abi.h>

namespace cudapipe
{
// The first numbers of a row.
template <int COUNT>
CUDAPIPE_INLINE void
read_numbers (const CudapipeNumbersArg &numbers, int row, float (&values)[COUNT])
{
  auto read_as = [&] (const auto *all) ALWAYS_INLINE {
    const auto *from = all + row * numbers.n_columns;

#pragma unroll
    for (int i = 0; i < COUNT; i++)
      values[i] = sizeof *from == 2 ? from_half_bits (from[i]) : from[i];
  };

  switch (numbers.type) {
    case CUDAPIPE_NUMBER_FLOAT16:
      return read_as ((const unsigned short *) numbers.data);
    case CUDAPIPE_NUMBER_FLOAT32:
      return read_as ((const float *) numbers.data);
    case CUDAPIPE_NUMBER_FLOAT64:
      return read_as ((const double *) numbers.data);
    case CUDAPIPE_NUMBER_UINT8:
      return read_as ((const unsigned char *) numbers.data);
    case CUDAPIPE_NUMBER_INT32:
      return read_as ((const int *) numbers.data);
    default:
      return read_as ((const long long *) numbers.data);
  }
}

// The number if it is a whole one below `count`, and otherwise -1.
CUDAPIPE_INLINE int
as_index (float number, int count)
{
  return number >= 0 && number < count && number == floorf (number) ? (int) number : -1;
}

// Along one axis of a hidden box. A small box has fewer cells, or they would keep its detail.
CUDAPIPE_INLINE int
count_cells (int length)
{
  constexpr int SMALLEST_CELL = 16;

  return min (max (length / SMALLEST_CELL, 1), CUDAPIPE_THUMBNAIL_SIDE);
}
} // namespace cudapipe
