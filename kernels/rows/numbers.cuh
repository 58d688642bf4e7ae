/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the boxes and classes that a model has left on the GPU. Any bits may be there. */
#pragma once

#include <cudapipe/pass/format.cuh>
#include <cudapipe/rows/abi.h>

namespace cudapipe
{
CUDAPIPE_INLINE float
read_number (const CudapipeNumbersArg &numbers, int row, int column)
{
  int i = row * numbers.n_columns + column;

  switch (numbers.type) {
    case CUDAPIPE_NUMBER_FLOAT16:
      return from_half_bits (((const unsigned short *) numbers.data)[i]);
    case CUDAPIPE_NUMBER_FLOAT32:
      return ((const float *) numbers.data)[i];
    case CUDAPIPE_NUMBER_FLOAT64:
      return ((const double *) numbers.data)[i];
    case CUDAPIPE_NUMBER_UINT8:
      return ((const unsigned char *) numbers.data)[i];
    case CUDAPIPE_NUMBER_INT32:
      return ((const int *) numbers.data)[i];
    default:
      return ((const long long *) numbers.data)[i];
  }
}

// The first number of a row if it is a whole one below `count`, and otherwise -1.
CUDAPIPE_INLINE int
read_index (const CudapipeNumbersArg &numbers, int row, int count)
{
  float number = read_number (numbers, row, 0);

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
