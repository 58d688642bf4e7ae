/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds the parsers damaged copies of good input. Each must give a result or an error in valid
 * UTF-8, and GLib must not complain. FUZZ_SEED and FUZZ_RUNS make a different or a longer run. */
#include "effects/chain.h"
#include "support/scratch.h"
#include "support/suite.h"

#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p) { return c; }\n"

typedef gboolean (*Parser) (const GString *input, GError **error);

/* Each chain inherits from the last that was good. */
static CudapipeChain *previous;

static guint
setting (const char *name, guint fallback)
{
  return g_getenv (name) ? g_ascii_strtoull (g_getenv (name), NULL, 10) : fallback;
}

static void
mutate (GString *text, GRand *random)
{
  static const char *const pieces[] = { "\n", "\r", "\\", "\\\n", "\"", "'", "/*", "*/", "//!", "#",
    "<", ">", "[", "]", "=", ",", ";", " ", "-", "_", "0", "1e39", "nan", "4294967296", "%s%n", "{",
    "}", "(", ")", "\xff", "\xc3", "\xef\xbb\xbf" };
  gsize at = g_rand_int_range (random, 0, text->len + 1);
  gsize length = g_rand_int_range (random, 1, 24);
  g_autofree char *part = g_strndup (text->str + at, length);

  switch (g_rand_int_range (random, 0, 4)) {
    case 0:
      g_string_erase (text, at, MIN (length, text->len - at));
      break;
    case 1:
      g_string_insert (text, g_rand_int_range (random, 0, text->len + 1), part);
      break;
    case 2:
      g_string_overwrite_len (text, at, &(char){ g_rand_int (random) }, 1);
      break;
    default:
      g_string_insert (text, at, pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))]);
  }
}

static void
fuzz (Parser parse, const char *good, gssize size)
{
  guint seed = setting ("FUZZ_SEED", 1), runs = setting ("FUZZ_RUNS", 2000), accepted = 0;
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  fail_unless (chdir (scratch_path ("")) == 0);
  for (guint run = 0; run < runs; run++) {
    g_autoptr (GString) input = g_string_new_len (good, size);
    g_autoptr (GError) error = NULL;

    for (guint i = 0; i < run % 4; i++)
      mutate (input, random);
    gboolean parsed = parse (input, &error);
    accepted += parsed;
    fail_unless (parsed == !error && (parsed || run % 4), "seed %u, run %u", seed, run);
    fail_unless (
        parsed || g_utf8_validate (error->message, -1, NULL), "seed %u, run %u", seed, run);
  }
  g_clear_pointer (&previous, cudapipe_chain_unref);
  fail_unless (accepted < runs);
}

static gboolean
parse_chain (CudapipeChainSettings settings, GError **error)
{
  CudapipeChain *chain = cudapipe_chain_new (&settings, previous, TRUE, NULL, error);

  if (chain) {
    cudapipe_chain_unref (previous);
    previous = chain;
  }
  return chain != NULL;
}

static gboolean
parse_effects (const GString *input, GError **error)
{
  return parse_chain ((CudapipeChainSettings){ .effects = input->str }, error);
}

static gboolean
parse_source (const GString *input, GError **error)
{
  return parse_chain ((CudapipeChainSettings){ .kernel_source = input->str }, error);
}

static gboolean
parse_binary (const GString *input, GError **error)
{
  const char *path = scratch_write_data ("k.cubin", input->str, input->len);
  return parse_chain ((CudapipeChainSettings){ .kernel = (char *) path }, error);
}

static gboolean
parse_cube (const GString *input, GError **error)
{
  g_autoptr (CudapipeTable) table =
      cudapipe_table_load_cube (scratch_write_data ("a.cube", input->str, input->len), error);
  return table != NULL;
}

static gboolean
parse_image (const GString *input, GError **error)
{
  g_autoptr (CudapipeTable) table =
      cudapipe_table_load_image (scratch_write_data ("a.pfm", input->str, input->len), error);
  return table != NULL;
}

static void
chain_text (void)
{
  scratch_write ("a,b.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  fuzz (parse_effects,
      "gamma, gamma=2, name=g; lut3d, file=\"a,b.cube\"; warp, matrix=<1,0,0,0,1,0,0,0,1>, "
      "fill=#102030; pixelate, area=regions, size=4",
      -1);
}

static void
kernel_declarations (void)
{
  g_autofree char *text = NULL;

  fail_unless (g_file_get_contents (SOURCE_DIR "/tests/kernels/everything.cu", &text, NULL, NULL));
  fuzz (parse_source, text, -1);
}

static void
kernel_directives (void)
{
  scratch_write ("a.h", "#pragma once\n#include \"a.h\"\n");
  fuzz (parse_source,
      "#include \"a.h\" // a\n#if 1 /* b\n */\n#include <cuda_fp16.h>\n#endif\n#define A \\\n 1'0\n"
      "char c = '\"', *s = \"\\\"/*\";\n" PIXEL,
      -1);
}

static void
kernel_arrays (void)
{
  fuzz (parse_source,
      "//!param float2 a = <1, 2> [0, 4] A.\n//!param int b[3] = <1 2 3> [0, 4]\n//!fields\n"
      "//!param float c [2]=<1f,.5>\n" PIXEL,
      -1);
}

static void
kernel_buffers (void)
{
  fuzz (parse_source,
      "//!buffer a scale=1/4\n//!buffer b size=16x9 keep\n//!buffer c keep scale=0.5\n//!resize "
      "3/2\n"
      "//!regions face, \"a b\"\n//!result int n\nfloat4 a (Image in) { *p.n = 1; }\n"
      "float4 filter (Image in) {}\n",
      -1);
}

static void
kernel_scopes_and_macros (void)
{
  fuzz (parse_source,
      "#include <cmath>\n#include <cudapipe/math.cuh>\n#define M(t) static t make_##t (t x);\n"
      "namespace a { extern \"C\" { template <int N> [[b]] __align__ (4) float max (int c); } }\n"
      "struct S { static const int *const d; int operator< (S) const {} } ;\n" PIXEL,
      -1);
}

static gboolean
parse_header (const GString *input, GError **error)
{
  scratch_write_data ("a.h", input->str, input->len);
  return parse_chain (
      (CudapipeChainSettings){ .kernel_source = "#include \"a.h\"\n#include \"a.h\"\n" PIXEL },
      error);
}

static void
include_guards (void)
{
  scratch_write ("b.h", "#pragma once\n#include \"a.h\"\n#undef B\n");
  fuzz (parse_header,
      "#if !defined (A)\n#define A\n//!param int a = 1\n#if B\n#include \"b.h\"\n#else\n"
      "#include \"b.h\"\n#endif\n#endif\n",
      -1);
}

static void
precompiled_kernels (void)
{
  /* A cubin's header, with no sections, and then its record. */
  static const char record[] = "CUDAPIPE-KERNEL\0\1\0\0\0\4\0\0\0\24\0\0\0//!param int a = 1\n";
  char cubin[64 + sizeof record] = { 0x7f, 'E', 'L', 'F', [58] = 64 };

  memcpy (cubin + 64, record, sizeof record);
  fuzz (parse_binary, cubin, sizeof cubin);
  fuzz (parse_binary,
      ".version 8.0\n.global .b8 cudapipe_kernel_record[32] = {67, 85, 68, 65, 80, 73, 80, 69, 45, "
      "75, 69, 82, 78, 69, 76, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};",
      -1);
}

static void
cube_files (void)
{
  fuzz (parse_cube,
      "LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n"
      "TITLE \"a\"\nLUT_1D_SIZE 2\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nLUT_3D_INPUT_RANGE 0 1\n0 0 0\n"
      "1 1 1 # b\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1e0 1.0 1\n",
      -1);
}

static void
pfm_files (void)
{
  fuzz (parse_image, "PF\n2 1\n-1.0\nabcdefghijklmnopqrstuvwx", -1);
}

TEST_MAIN (TEST (chain_text), TEST (kernel_declarations), TEST (kernel_directives),
    TEST (kernel_arrays), TEST (kernel_buffers), TEST (kernel_scopes_and_macros),
    TEST (include_guards), TEST (precompiled_kernels), TEST (cube_files), TEST (pfm_files))
