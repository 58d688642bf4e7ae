/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel's recipe. It is a constant, so that the compiler folds every test of it away, except
 * in the generic kernel, which is given it. */
#pragma once

#include <cudapipe/pass/fixed.cuh>

namespace cudapipe
{
#ifdef CUDAPIPE_GENERIC
__shared__ CudapipeRecipe recipe;
constexpr bool IS_GENERIC = true, IS_GENERAL = true;
static __device__ constexpr CudapipeGeometry KNOWN_GEOMETRY = {};
#else
static __device__ constexpr CudapipeRecipe recipe = CUDAPIPE_RECIPE;
constexpr bool IS_GENERIC = false, IS_GENERAL = recipe.is_general;
static __device__ constexpr CudapipeGeometry KNOWN_GEOMETRY = recipe.geometry;
#endif

// Code that reads or writes a format takes it as one of these types, so that one kernel can have
// that code for several.
struct Input {
  CUDAPIPE_INLINE FIXED_FUNCTION const Format &format () { return recipe.in; }
};
struct Output {
  CUDAPIPE_INLINE FIXED_FUNCTION const Format &format () { return recipe.out; }
};

CUDAPIPE_INLINE const CudapipeGeometry &
geometry (const Pass &pass)
{
  return IS_GENERAL ? pass.recipe.geometry : KNOWN_GEOMETRY;
}
} // namespace cudapipe
