/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills in the lines that a field lacks. It only looks up and down and across time, so it works on
 * the stored words of any format. A thread makes a few bytes of two rows. */
#include <cudapipe/deinterlace/abi.h>
#include <cudapipe/pass/basics.cuh>

namespace cudapipe
{
using Argument = CudapipeDeinterlaceArg;

constexpr int THREADS = CUDAPIPE_DEINTERLACE_THREADS_X * CUDAPIPE_DEINTERLACE_THREADS_Y;
// Samples count in this unit, which is the last bit of a float from 1 to 2. A code's own bits, read
// as a float, become that by one factor, which mostly merges into a sum.
constexpr float CODE = 0x1p-23f, TINY_GAIN = 0x1p126f;

// The rows around a missing one, from the top down.
template <typename T> struct Column {
  T own[4];               // of the middle field, 1 and 3 lines away
  T before[5], after[5];  // of the fields next to it: the line itself, and 2 and 4 away
  T earlier[2], later[2]; // of the fields two away, 1 line away
};

CUDAPIPE_INLINE float
square (float value)
{
  return value * value;
}

// docs/conversion.md has this in words. The factors were fitted to footage. Only ratios of squares
// decide, so they hold at any depth.
CUDAPIPE_INLINE float
interpolate (const Column<float> &in, bool alone)
{
  auto between = [&] (int row) ALWAYS_INLINE { return 0.5f * (in.before[row] + in.after[row]); };
  float near = 0.5f * (in.own[1] + in.own[2]), bend = near - 0.5f * (in.own[0] + in.own[3]);
  float spatial = near + 5 / 32.0f * bend;

  if (alone)
    return spatial;

  float still = between (2);
  float fine = still - 0.5f * (between (1) + between (3));
  float coarse = still - 0.5f * (between (0) + between (4));
  float since = square (in.earlier[0] - in.own[1]) + square (in.earlier[1] - in.own[2]);
  float until = square (in.later[0] - in.own[1]) + square (in.later[1] - in.own[2]);
  // The tiny term keeps flat, still areas from dividing 0 by 0.
  float motion = square (in.before[2] - in.after[2]) + (since + until) * (1 / 16.0f) +
      0.5f * fminf (since, until) + 1e-12f * CODE * CODE;
  float edge = square (in.own[1] - in.own[2]), texture = square (fine);
  float detail = 0.25f * edge + 1.5f * texture;
  float moving =
      spatial + __fdividef (detail, detail + motion) * (0.625f * fine - 0.125f * (coarse + bend));
  float steadiness = edge * (1 / 16.0f) + 0.5f * texture + 1e-6f * CODE * CODE;

  return still + __fdividef (motion, motion + steadiness) * (moving - still);
}

template <typename From, typename To, typename Convert>
CUDAPIPE_INLINE void
convert_column (const Column<From> &from, Column<To> &to, const Convert &convert)
{
#pragma unroll
  for (int i = 0; i < 5; i++) {
    to.before[i] = convert (from.before[i]), to.after[i] = convert (from.after[i]);
    if (i < 4)
      to.own[i] = convert (from.own[i]);
    if (i < 2)
      to.earlier[i] = convert (from.earlier[i]), to.later[i] = convert (from.later[i]);
  }
}

// Makes one sample. `code` takes it out of a word.
template <typename Code>
CUDAPIPE_INLINE unsigned
make_sample (const Column<unsigned> &words, unsigned largest, bool alone, const Code &code)
{
  Column<float> samples;

  convert_column (words, samples,
      [&] (unsigned word) ALWAYS_INLINE { return __uint_as_float (code (word)) * TINY_GAIN; });
  float value = fminf (__saturatef (interpolate (samples, alone)), largest * CODE);
  return __float_as_uint (value + 1) & largest;
}

template <int WORD_SIZE>
CUDAPIPE_INLINE unsigned
make_word (const Argument &argument, const Column<unsigned> &words)
{
  constexpr int COUNT = WORD_SIZE == 2 ? 2 : 4, STEP = WORD_SIZE == 4 ? 10 : 8 * WORD_SIZE;
  unsigned made = 0;

#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    int shift = i * STEP + (WORD_SIZE == 2 ? argument.shift : 0);
    unsigned largest = (1u << (WORD_SIZE == 2 ? argument.depth : min (STEP, 32 - i * STEP))) - 1;

    if (WORD_SIZE == 4 && !(argument.used >> shift))
      continue;
    made |= make_sample (words, largest, argument.alone, [&] (unsigned word) ALWAYS_INLINE {
      return WORD_SIZE == 1 ? __byte_perm (word, 0, 0x4440 + i) : word >> shift & largest;
    }) << shift;
  }
  return made;
}

template <int WORD_SIZE>
CUDAPIPE_INLINE uint2
make_words (const Argument &argument, const Column<uint2> &rows)
{
  unsigned order = WORD_SIZE == 2 && argument.big_endian ? 0x2301 : 0x3210, made[2];

#pragma unroll
  for (int half = 0; half < 2; half++) {
    Column<unsigned> words;

    convert_column (rows, words, [&] (uint2 two) ALWAYS_INLINE {
      unsigned word = half ? two.y : two.x;
      return WORD_SIZE == 2 ? __byte_perm (word, 0, order) : word;
    });
    made[half] = __byte_perm (make_word<WORD_SIZE> (argument, words), 0, order);
  }
  return make_uint2 (made[0], made[1]);
}

// Rows start at multiples of 16 bytes, so the last thread's words lie within the pitch.
extern "C" __global__ void
__launch_bounds__ (THREADS) cudapipe_deinterlace (CUDAPIPE_ARGUMENT Argument argument)
{
  const CudapipeDeinterlacePlane &plane = argument.planes[blockIdx.z];
  int offset = (blockIdx.x * blockDim.x + threadIdx.x) * CUDAPIPE_DEINTERLACE_THREAD_BYTES;
  int pair = blockIdx.y * blockDim.y + threadIdx.y, above = pair - argument.bottom;

  if (offset >= plane.row_bytes || 2 * pair >= plane.n_rows)
    return;

  auto load = [&] (int distance, int row) ALWAYS_INLINE {
    const CudapipeFieldRows &field = plane.fields[CUDAPIPE_MIDDLE_FIELD + distance];
    return __ldg ((
        const uint2 *) (field.first_row + clamp (row, 0, field.n_rows - 1) * field.pitch + offset));
  };
  auto store = [&] (int row, uint2 words) ALWAYS_INLINE {
    if (row < plane.n_rows)
      *(uint2 *) (plane.out + (long long) row * plane.out_pitch + offset) = make_uint2 (
          (words.x & argument.used) | argument.filler, (words.y & argument.used) | argument.filler);
  };
  Column<uint2> rows;

#pragma unroll
  for (int i = 0; i < 5; i++) {
    rows.before[i] = load (-1, pair + i - 2), rows.after[i] = load (1, pair + i - 2);
    if (i < 4)
      rows.own[i] = load (0, above + i - 1);
    if (i < 2)
      rows.earlier[i] = load (-2, above + i), rows.later[i] = load (2, above + i);
  }
  store (2 * pair + argument.bottom, argument.bottom ? rows.own[2] : rows.own[1]);
  store (2 * pair + !argument.bottom,
      argument.word_size == 1       ? make_words<1> (argument, rows)
          : argument.word_size == 2 ? make_words<2> (argument, rows)
                                    : make_words<4> (argument, rows));
}
} // namespace cudapipe
