/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Swaps a playing cudaprocess from each kernel of a set to each other one. Between them they have
 * every entry point and declaration, with members of different kinds in the same places. */
#include "reference/effects.h"
#include "support/scratch.h"

#include <cudapipe/cudapipe.h>

#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p)"
#define FILTER "__device__ float4 filter (Image in, Position at, Params p)"
#define FRAME \
  "extern \"C\" __global__ void frame (Frame in, Frame out, Params p) {\n" \
  "  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n" \
  "  if (x >= out.width || y >= out.height) return;\n"
#define WIDTH 8
#define HEIGHT 4

/* Each sets red to its place in the list, from 1, in fifteenths. */
static const struct {
  const char *source;
  gboolean counts;         /* it has a result "n", of the number of pixels */
  gboolean shows_previous; /* in green */
} kernels[] = {
  { PIXEL "{ c.x = 1 / 15.0f; return c; }" },
  { "//!previous\n//!result unsigned n\n" PIXEL "{ atomicAdd (p.n, 1u); c.x = 2 / 15.0f;\n"
    "  c.y = p.previous.at (at.x, at.y).y; return c; }",
      TRUE, TRUE },
  { "//!lut a = a.cube\n//!image b = b.pfm\n//!regions\n//!alpha\n" PIXEL
    "{ c.x = (p.a.entries[1].x + p.b.at (0, 0).x + p.regions.count) / 15; return c; }" },
  { "//!param float2 a = <1, 3>\n//!param int b[2] = <0, 1>\n//!param enum e = y [x, y]\n"
    "//!passes 2\n//!fields\n" FILTER "{ float4 c = in.at (at.x, at.y);\n"
    "  c.x = at.pass ? c.x + p.b[p.e] / 15.0f : p.a.y / 15; return c; }" },
  { "//!image a = b.pfm\n//!result float other[3]\n//!previous\n" FILTER
    "{ float4 c = in.at (at.x, at.y); p.other[2] = 1; c.x = (3 + p.a.at (0, 0).x) / 15;\n"
    "  c.y = p.previous.at (at.x, at.y).y; return c; }",
      FALSE, TRUE },
  { "//!result unsigned n\n//!param int a = 102\n//!formats RGBA\n//!inplace\n//!block 4 2\n"
    "//!span 1 1\n//!shared 16\n" FRAME "atomicAdd (p.n, 1u); out.row<uchar4> (0, y)[x].x = p.a; }",
      TRUE },
  { "//!regions\n//!previous\n//!formats float4\n" FRAME "float4 c = in.row<float4> (0, y)[x];\n"
    "  c.x = (7 + p.regions.count) / 15.0f; c.y = p.previous.at (x, y).y;\n"
    "  out.row<float4> (0, y)[x] = c; }",
      FALSE, TRUE },
  { "//!buffer a keep\n//!buffer b scale=1/2\n//!resize\n"
    "__device__ float4 b (Image in, Position at, Params p) { return make_float4 (8, 0, 0, 0); "
    "}\n" FILTER "{ float4 c = in.at (at.x, at.y); c.x = (p.a.at (1, 1).x + p.b.at (1, 1).x) / 15; "
    "return c; }" },
};

static DECLARE_MODEL (marked)
{
  Color color = picture_at (in, x, y);

  color.c[0] = p[0] / 15;
  return color;
}

static guint
count_in (GstBuffer *buffer)
{
  g_autoptr (GstStructure) results = cudapipe_buffer_get_results (buffer, NULL);
  const GValue *own = results ? gst_structure_get_value (results, "kernel") : NULL;
  guint count = 0;

  if (own)
    gst_structure_get_uint (gst_value_get_structure (own), "n", &count);
  return count;
}

/* Each frame differs, so a history that is another kernel's would show. */
static void
assert_runs (Stage *stage, guint k)
{
  g_autoptr (Picture) last = NULL;

  for (int frame = 0; frame < 2; frame++) {
    g_autoptr (Picture) in = picture_new_random (WIDTH, HEIGHT, stage->n_pushed);
    g_autoptr (Picture) expected = picture_apply (in, marked, (double[]){ k + 1 });
    g_autoptr (GstBuffer) buffer = stage_run_buffer (stage, stage_pack (stage, in));
    g_autoptr (Picture) out = stage_unpack (stage, buffer);

    for (int i = 0; last && kernels[k].shows_previous && i < WIDTH * HEIGHT; i++)
      expected->pixels[i].c[1] = last->pixels[i].c[1];
    assert_pictures_close (out, expected, 0.01);
    assert_equals_int (count_in (buffer), kernels[k].counts ? WIDTH * HEIGHT : 0);
    g_free (last);
    last = g_steal_pointer (&in);
  }
}

static void
swap_to (Stage *stage, guint k)
{
  g_object_set (stage->process, "kernel-source", kernels[k].source, NULL);
  for (gboolean on_air = FALSE; !on_air;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (stage->bus, GST_CLOCK_TIME_NONE,
        GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
    g_autofree char *text = gst_structure_to_string (gst_message_get_structure (message));

    fail_unless (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT, "%.2000s", text);
    on_air = gst_message_has_name (message, "cudapipe-effects-changed");
  }
  assert_runs (stage, k);
}

static void
every_pair_swaps_cleanly (void)
{
  fail_unless (chdir (scratch_path ("")) == 0);
  scratch_write ("a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  scratch_write_data ("b.pfm", "Pf\n1 1\n1\n\x40\0\0\0", 13);

  g_autoptr (Stage) stage = stage_new ("kernel-source", kernels[0].source, NULL);
  stage_set_caps (stage, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_RGBA, WIDTH, HEIGHT);
  assert_runs (stage, 0);
  for (guint from = 0; from < G_N_ELEMENTS (kernels); from++) {
    if (from > 0)
      swap_to (stage, from);
    for (guint to = from + 1; to < G_N_ELEMENTS (kernels); to++) {
      swap_to (stage, to);
      swap_to (stage, from);
    }
  }
}

TEST_MAIN (TEST (every_pair_swaps_cleanly))
