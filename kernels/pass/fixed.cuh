/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets one source treat the recipe as a constant or as a run-time value.
 *
 * A FIXED value follows from the recipe alone. In every kernel but the generic one it is constexpr,
 * FIXED_IF drops the branch not taken, and repeat unrolls in the front end. Leaving that to the
 * optimiser gives the same code, but it unrolls before it prunes, and takes minutes. FIX wraps a
 * FIXED value so that it stays one when it is passed to a template. */
#pragma once

#include <cudapipe/pass/basics.cuh>

namespace cudapipe
{

#ifdef CUDAPIPE_GENERIC

#define FIXED const
#define FIXED_FUNCTION
#define FIXED_IF if
#define FIX(value) ((int) (value))

template <typename Body>
static __device__ __forceinline__ void
repeat (int begin, int end, const Body &body)
{
#pragma unroll 1
  for (int i = begin; i < end; i++)
    body (i);
}

#else

#define FIXED constexpr
#define FIXED_FUNCTION constexpr
#define FIXED_IF if constexpr
#define FIX(value) (Fixed<(value)>{})

template <int VALUE> struct Fixed {
  __device__ constexpr operator int () const { return VALUE; }
};

template <int... VALUES> struct Values {
  template <typename Body> static __device__ __forceinline__ void visit (const Body &body)
  {
    (body (Fixed<VALUES>{}), ...);
  }
};

// Derives from Values<BEGIN, ..., BEGIN + COUNT - 1>.
template <int BEGIN, int COUNT, int... VALUES>
struct Range : Range<BEGIN, COUNT - 1, BEGIN + COUNT - 1, VALUES...> {
};
template <int BEGIN, int... VALUES> struct Range<BEGIN, 0, VALUES...> : Values<VALUES...> {
};

// One flat list of calls. The optimiser would work through every level of a recursion again.
template <int BEGIN, int END, typename Body>
static __device__ __forceinline__ void
repeat (Fixed<BEGIN>, Fixed<END>, const Body &body)
{
  Range<BEGIN, (END > BEGIN ? END - BEGIN : 0)>::visit (body);
}

#endif
} // namespace cudapipe
