/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cooperative groups: a block, and tiles of it that are no larger than a warp. */
#pragma once

namespace cooperative_groups {

struct thread_block {
  static void sync () { __syncthreads (); }
  static unsigned thread_rank () { return emu_this_thread ()->rank; }
  static unsigned num_threads () { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned size () { return num_threads (); }
  static dim3 group_index () { return blockIdx; }
  static dim3 thread_index () { return threadIdx; }
  static dim3 dim_threads () { return blockDim; }
  static dim3 group_dim () { return blockDim; }
};

template <unsigned N, typename Parent = void> struct thread_block_tile {
  static_assert (N <= warpSize && (N & (N - 1)) == 0, "the emulator's tiles have 1, 2, 4, 8, 16 or 32 threads");
  unsigned __parent_rank, __parent_size;

  template <typename Other> operator thread_block_tile<N, Other> () const { return { __parent_rank, __parent_size }; }

  static unsigned __first () { return __emulator::lane () & -N; }
  static unsigned __mask () { return ~0u >> (warpSize - N) << __first (); }

  static void sync () { __syncwarp (__mask ()); }
  static unsigned thread_rank () { return __emulator::lane () % N; }
  static constexpr unsigned num_threads () { return N; }
  static constexpr unsigned size () { return N; }
  unsigned meta_group_rank () const { return __parent_rank / N; }
  unsigned meta_group_size () const { return (__parent_size + N - 1) / N; }

  template <typename T> static T shfl (T value, int from) { return __shfl_sync (__mask (), value, from, N); }
  template <typename T> static T shfl_up (T value, int by) { return __shfl_up_sync (__mask (), value, by, N); }
  template <typename T> static T shfl_down (T value, int by) { return __shfl_down_sync (__mask (), value, by, N); }
  template <typename T> static T shfl_xor (T value, int by) { return __shfl_xor_sync (__mask (), value, by, N); }
  template <typename T> static unsigned match_any (T value) { return __match_any_sync (__mask (), value) >> __first (); }
  static unsigned ballot (int vote) { return __ballot_sync (__mask (), vote) >> __first (); }
  static int any (int vote) { return __any_sync (__mask (), vote); }
  static int all (int vote) { return __all_sync (__mask (), vote); }
};

EMU_INLINE thread_block this_thread_block () { return {}; }
template <typename Group> EMU_INLINE void sync (const Group &group) { group.sync (); }

template <unsigned N, typename Parent>
EMU_INLINE thread_block_tile<N, Parent>
tiled_partition (const Parent &parent)
{
  return { parent.thread_rank (), parent.size () };
}

template <typename T> struct plus { T operator() (T a, T b) const { return a + b; } };
template <typename T> struct less { T operator() (T a, T b) const { return b < a ? b : a; } };
template <typename T> struct greater { T operator() (T a, T b) const { return a < b ? b : a; } };
template <typename T> struct bit_and { T operator() (T a, T b) const { return a & b; } };
template <typename T> struct bit_or { T operator() (T a, T b) const { return a | b; } };
template <typename T> struct bit_xor { T operator() (T a, T b) const { return a ^ b; } };

template <typename Tile, typename T, typename Combine>
static T
reduce (const Tile &tile, T value, Combine combine)
{
  for (unsigned by = tile.size () / 2; by > 0; by /= 2)
    value = combine (value, tile.shfl_xor (value, by));
  return value;
}

}
