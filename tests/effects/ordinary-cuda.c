/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels that are written as CUDA programmers write, through cudaprocess. kernel-language.c gives
 * the same files to the real NVRTC. */
#include "reference/effects.h"

#define KERNELS SOURCE_DIR "/tests/kernels/"
#define EFFECT(name) "kernel, file='" KERNELS name "';"

static DECLARE_MODEL (overloaded_and_redefined)
{
  Color color = picture_at (in, x, y);

  return (Color){ { MAX (color.c[0], 0.5), 0.25, 0.75, color.c[3] } };
}

static void
overloads_join_cudas_functions_in_each_fused_kernel (void)
{
  g_autoptr (Stage) stage = stage_new (
      "effects", EFFECT ("overloads.cu") EFFECT ("redefinitions.cu") EFFECT ("overloads.cu"), NULL);
  g_autoptr (Picture) in = picture_new_random (16, 4, 1);

  stage_assert_gives (stage, in, overloaded_and_redefined, NULL, 1);
  assert_equals_uint64 (stage_launches (stage), 1);
}

static DECLARE_MODEL (white)
{
  return (Color){ { 1, 1, 1, 1 } };
}

static void
assert_gives_white (const char *effects)
{
  g_autoptr (Stage) stage = stage_new ("effects", effects, NULL);
  g_autoptr (Picture) in = picture_new_random (40, 6, 1);

  stage_assert_gives (stage, in, white, NULL, 1);
}

/* The kernel between has its own clamp, M_PI and operators. */
static void
the_standard_headers_and_vector_maths_work (void)
{
  assert_gives_white (EFFECT ("ordinary.cu") EFFECT ("redefinitions.cu") EFFECT ("ordinary.cu"));
}

static void
half_floats_and_cooperative_groups_work (void)
{
  assert_gives_white (EFFECT ("groups.cu"));
}

TEST_MAIN (TEST (overloads_join_cudas_functions_in_each_fused_kernel),
    TEST (the_standard_headers_and_vector_maths_work),
    TEST (half_floats_and_cooperative_groups_work))
