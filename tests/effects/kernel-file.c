/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading kernel files: declarations, includes, and precompiled forms. */
#include "compiler/compiler.h"
#include "effects/code-survey.h"
#include "effects/kernel-binary.h"
#include "support/scratch.h"
#include "support/suite.h"

#include <sys/stat.h>

#define PIXEL "__device__ float4 pixel (float4 c, Position at, Params p) { return c; }\n"
#define FRAME "extern \"C\" __global__ void frame (Frame in, Frame out, Params p) {}\n"
#define EVERYTHING SOURCE_DIR "/tests/kernels/everything.cu"

static const CudapipeTarget target = { 80, 13000 };

static CudapipeKernel *
load (const char *path)
{
  g_autoptr (GError) error = NULL;
  CudapipeKernel *kernel = cudapipe_kernel_from_file (path, NULL, &error);

  assert_ok (kernel);
  return kernel;
}

static void
assert_refused (const char *path, const char *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (cudapipe_kernel_from_file (path, NULL, &error), "no error with \"%s\"", words);
  assert_contains (error->message, words);
}

static void
require_compiler (void)
{
  if (!cudapipe_compiler_is_available (&target, NULL))
    skip_test ("needs NVRTC");
}

/* The compiler's complaint, or "". */
static char *
complaint_about (const char *path)
{
  g_autoptr (CudapipeKernel) kernel = load (path);
  g_autofree char *source = cudapipe_kernel_standalone_source (kernel);
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) code = cudapipe_compile (source, &target, &error);

  return g_strdup (code ? "" : error->message);
}

static void
assert_complaint (const char *path, const char *words)
{
  g_autofree char *complaint = complaint_about (path);

  if (words)
    assert_contains (complaint, words);
  else
    assert_equals_string (complaint, "");
}

static void
assert_is_everything (const CudapipeKernel *kernel)
{
  static const gsize offsets[] = { 0, 4, 16, 32, 36, 40, 80, 104, 168, 192, 208, 216 };

  assert_equals_int (kernel->entry, CUDAPIPE_ENTRY_FRAME);
  assert_equals_int (kernel->n_fields, G_N_ELEMENTS (offsets));
  for (guint i = 0; i < kernel->n_fields; i++)
    assert_equals_int (kernel->fields[i].offset, offsets[i]);
  assert_equals_int (kernel->params_size, 224);
  assert_equals_string (kernel->fields[1].param->doc, "Multiplies.");
  assert_equals_float (kernel->fields[1].param->max, 8);
  assert_equals_string (kernel->fields[3].param->name, "n-steps");
  assert_equals_float (kernel->fields[4].param->fallback.number, 1);
  fail_unless (kernel->fields[10].result_type == G_TYPE_UINT64);
  assert_equals_int (kernel->fields[11].result_count, 3);
  fail_unless (kernel->block[0] == 16 && kernel->block[1] == 4 && kernel->span[0] == 2);
  fail_unless (kernel->shared_bytes == 1024 && kernel->in_place);
  assert_equals_string (kernel->formats[1], "float4");
}

static void
every_declaration_is_read (void)
{
  g_autoptr (CudapipeKernel) kernel = load (EVERYTHING);

  assert_is_everything (kernel);
  require_compiler ();
  assert_complaint (EVERYTHING, NULL);
}

static void
bad_declarations_say_what_is_valid (void)
{
  static const char *const cases[][2] = {
    { "\n//!parm float a = 1\n" PIXEL,
        "k.cu:2: unknown declaration //!parm; the declarations are" },
    { "//!param double a = 1\n" PIXEL, "the types are float, int" },
    { "//!param float a\n" PIXEL, "a has no default" },
    { "//!param float a = 9 [0, 8]\n" PIXEL, "a must be a number from 0 to 8, not \"9\"" },
    { "//!param float a = 1,5\n" PIXEL, "not \"1,5\"" },
    { "//!param float a = nan\n" PIXEL, "must be a number" },
    { "//!param float a = 1 [8, 0]\n" PIXEL, "[MINIMUM, MAXIMUM]" },
    { "//!param float a = 1 [0, 8\n" PIXEL, "never closed" },
    { "//!param int a = 1.5\n" PIXEL, "a whole number" },
    { "//!param color a = 0xff0000\n" PIXEL, "0xAARRGGBB or #RRGGBB" },
    { "//!param enum a = c [a, b]\n" PIXEL, "one of a, b" },
    { "//!param enum a = c\n" PIXEL, "no choices" },
    { "//!param matrix a = <1,2,3>\n" PIXEL, "nine numbers" },
    { "//!param float2 a = 1\n" PIXEL, "a must be 2 numbers in <>" },
    { "//!param int a[2] = <1, 9> [0, 8]\n" PIXEL, "a must be 2 whole numbers from 0 to 8 in <>" },
    { "//!param float a[2] = <1, 2, 3>\n" PIXEL, "k.cu:1: a must be 2 numbers" },
    { "//!param float a[257] = <1>\n" PIXEL, "length must be a whole number from 1 to 256" },
    { "//!param bool a[2] = <1, 0>\n" PIXEL, "only floats and ints" },
    { "\n__device__ float4 pixel (float3 c, Position at, Params p) { return {}; }",
        "k.cu:2: pixel has the wrong parameters" },
    { "\n//!buffer a\n" PIXEL, "k.cu:2: nothing fills the buffer a" },
    { "//!buffer a scale=5 keep\n" PIXEL,
        "k.cu:1: a buffer's scale must be a number or a fraction" },
    { "//!buffer a scale=1/0 keep\n" PIXEL, "from 1/1024 to 4, not \"1/0\"" },
    { "//!buffer a size=8193x1 keep\n" PIXEL, "each from 1 to 8192" },
    { "//!buffer a size=2x2 scale=1/2\n" PIXEL, "not both" },
    { "//!buffer a kept\n" PIXEL, "unknown option \"kept\"" },
    { "//!buffer pixel\n" PIXEL, "cannot be called pixel" },
    { "//!resize\n" PIXEL, "is for a filter kernel" },
    { "//!resize 17\n" PIXEL, "the factor must be" },
    { "//!formats rggb\n//!previous\n" FRAME, "k.cu:1: a kernel that takes a Bayer mosaic" },
    { "//!param int a;b = 1\n" PIXEL, "is no name" },
    { "//!param int name = 1\n" PIXEL, "called name already" },
    { "//!param int a = 1\n//!image a\n" PIXEL, "k.cu:2: a is declared twice" },
    { "//!result unsigned int n\n" PIXEL, "one word" },
    { "//!result int n[70000]\n" PIXEL, "from 1 to 65536" },
    { "//!passes 2\n" PIXEL, "k.cu:1: //!passes is for a filter kernel" },
    { "//!block 8 8\n" PIXEL, "is for a frame kernel" },
    { "//!block 64 64\n" FRAME, "at most 1024 threads" },
    { "//!formats NV13\n" FRAME, "the formats are float4 NV12" },
    { "", "no entry point" },
    { "/* " PIXEL " */", "no entry point" },
    { PIXEL FRAME, "more than one entry point" },
    { "__global__ void frame (Frame in, Frame out, Params p) {}", "extern \"C\"" },
    { PIXEL "auto s = R\"x(a)\";", "k.cu:2: this raw string is never closed" },
    { PIXEL "/* open", "k.cu:2: this comment is never closed" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (scratch_write ("k.cu", cases[i][0]), cases[i][1]);
}

static void
assert_has_gain (const void *data, gssize size)
{
  g_autoptr (CudapipeKernel) kernel = load (scratch_write_data ("k.cu", data, size));

  assert_equals_int (kernel->n_fields, 1);
  assert_equals_float (kernel->fields[0].param->fallback.number, 1.5);
  assert_equals_string (kernel->fields[0].param->doc, "Caf\xc3\xa9");
}

static void
files_work_as_people_save_them (void)
{
  static const char *const texts[] = {
    "\xef\xbb\xbf//!param float gain = 1.5 Caf\xc3\xa9\r\n" PIXEL,
    "//!param float gain = 1.5f [0, 8] Caf\xc3\xa9\r" PIXEL,
    PIXEL "\t//!param\tfloat\tgain=15e-1[0,8]\tCaf\xe9  ",
    "//! Doxygen\n/*\n//!param int hidden = 1\n*/\n//!param float\xc2\xa0gain = +1.5 "
    "Caf\xc3\xa9\nconst char *s = \"//!nothing /*\";\n" PIXEL,
  };
  glong length;

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    assert_has_gain (texts[i], -1);
  g_autofree gunichar2 *wide = g_utf8_to_utf16 (texts[0], -1, NULL, &length, NULL);
  assert_has_gain (wide, 2 * length);
}

static void
limits_are_enforced (void)
{
  g_autofree char *blank = g_strnfill (CUDAPIPE_MAX_SOURCE_SIZE + 1, ' ');
  g_autoptr (GString) many = g_string_new (PIXEL);

  assert_refused (scratch_write ("big.cu", blank), "limit of 1 MiB");
  blank[CUDAPIPE_MAX_SOURCE_SIZE / 2 - 1] = ';';
  scratch_write_data ("half.h", blank, CUDAPIPE_MAX_SOURCE_SIZE / 2);
  assert_refused (scratch_write ("k.cu", "#include \"half.h\"\n#include \"half.h\"\n" PIXEL),
      "limited to 1 MiB");

  for (int i = 0; i < 200; i++)
    g_string_append_printf (many, "//!param color c%d = #000000\n", i);
  assert_refused (scratch_write ("k.cu", many->str), "limit of 2048 bytes");

  g_string_assign (many, PIXEL);
  for (int i = 0; i <= CUDAPIPE_MAX_BUFFERS; i++)
    g_string_append_printf (many, "//!buffer b%d keep\n", i);
  assert_refused (scratch_write ("k.cu", many->str), "at most 16 buffers");

  mkfifo (scratch_path ("pipe.cu"), 0600);
  assert_refused (scratch_path ("pipe.cu"), "not a regular file");
  assert_refused (scratch_write ("k.cu", "#include \"pipe.cu\"\n" PIXEL), "not a regular file");
  assert_refused (scratch_path ("none.cu"), "No such file");
  assert_refused (scratch_write_data ("k.cu", "a\0b", 3), "not a text file");
}

static void
includes_are_found_beside_the_file (void)
{
  require_compiler ();
  scratch_write ("lib/once.h", "#pragma once\n#include \"guarded.h\"\nconstexpr int one = 1;");
  scratch_write ("lib/guarded.h",
      "#ifndef GUARD\n#define GUARD\n#include \"once.h\"\n//!param int two = 2\n#endif\n");
  const char *path = scratch_write ("k.cu",
      "#include \"lib/once.h\" /* a\n comment */\n# include <lib/once.h>\n"
      "#if 0\n#include \"absent.h\"\n#endif\n"
      "static_assert (one + sizeof (Params::two) == 5);\n" PIXEL);
  assert_complaint (path, NULL);
}

static void
guarded_headers_are_read_once (void)
{
  require_compiler ();
  for (int i = 0; i < 9; i++) {
    g_autofree char *name = g_strdup_printf ("%d.h", i);
    g_autoptr (GString) text = g_string_new ("// A header.\n");

    g_string_append_printf (text, i % 2 ? "#ifndef H%d\n" : "#if !defined (H%d)\n", i);
    g_string_append_printf (text, "#define H%d\n//!param int p%d = 0\nstruct S%d {};\n", i, i, i);
    for (int other = 0; other < 9; other++)
      g_string_append_printf (text, "#include \"%d.h\"\n", other);
    scratch_write (name, g_string_append (text, "#endif // H\n")->str);
  }
  /* The compiler skips each of these where it is first included, or has been told to forget it. */
  scratch_write ("once.h", "#pragma once\nstruct Once {};\n");
  scratch_write ("inner.h", "#ifndef INNER\n#define INNER\nstruct Inner {};\n#endif\n");
  scratch_write ("twin.h", "#ifndef H0\n#define H0\n#include \"inner.h\"\n#endif\n");
  scratch_write ("again.h", "#ifndef AGAIN\n#define AGAIN\nstruct NAME {};\n#endif\n");
  assert_complaint (
      scratch_write ("k.cu",
          "#include \"0.h\"\n#include \"8.h\"\n#include \"twin.h\"\n#include \"inner.h\"\n"
          "#if 0\n#include \"once.h\"\n#else\n#include \"once.h\"\n#endif\n#include \"once.h\"\n"
          "#define NAME A\n#include \"again.h\"\n#undef NAME\n#undef AGAIN\n#include \"again.h\"\n"
          "struct All : S8, Once, Inner, A, NAME {};\nstatic_assert (sizeof (Params) == "
          "36);\n" PIXEL),
      NULL);
}

static void
assert_blames (const char *path, const char *file, int line)
{
  g_autofree char *complaint = complaint_about (path);
  g_autofree char *as_nvrtc = g_strdup_printf ("%s(%d)", file, line);
  g_autofree char *as_gcc = g_strdup_printf ("%s:%d:", file, line);

  fail_unless (strstr (complaint, as_nvrtc) || strstr (complaint, as_gcc), "%s", complaint);
}

static void
errors_give_the_users_file_and_line (void)
{
  require_compiler ();
  scratch_write ("good.h", "\n\n\n\n");
  scratch_write ("bad.h", "/* one\n two */\nint x = typo;\n");
  assert_blames (scratch_write ("k.cu", "#include \"bad.h\"\n" PIXEL), "bad.h", 3);
  assert_blames (
      scratch_write (
          "k.cu", "//!param int a = 1\n#if 0\n#include \"good.h\"\n#endif\nint x = typo;\n" PIXEL),
      "k.cu", 5);
  assert_blames (scratch_write ("k.cu", "#define A \\\n 1\nint x = typo;\n" PIXEL), "k.cu", 3);
  assert_blames (scratch_write ("k.cu", PIXEL "#include \"absent.h\"\n"), "k.cu", 2);
  assert_blames (scratch_write ("k.cu", PIXEL "\n//!param int class = 1\n"), "k.cu", 3);
  assert_complaint (scratch_write ("k.cu",
                        "__device__ float pixel (float4 c, Position at, Params p) { return 0; }"),
      "pixel must return float4");
  assert_complaint (
      scratch_write ("k.cu", "//!buffer a\n__device__ float4 a (int x) { return {}; }\n" FRAME),
      "a must take (Image in, Position at, Params p)");
  assert_complaint (
      scratch_write ("k.cu", "__device__ float4 filter (Image in, int x, int y) { return {}; }"),
      "filter must take (Image in, Position at, Params p)");
  assert_complaint (
      scratch_write ("k.cu", "extern \"C\" __global__ void frame (Frame in, Frame out) {}"),
      "frame must take");
}

static void
a_file_name_never_becomes_code (void)
{
  require_compiler ();
  assert_complaint (scratch_write ("a\"\n#error no\n\\", PIXEL), NULL);
}

static void
kernels_leave_no_macro_behind (void)
{
  g_autoptr (GError) error = NULL;

  require_compiler ();
  g_autoptr (CudapipeKernel) kernel =
      load (scratch_write ("k.cu", "#ifdef MINE\n#error left\n#endif\n#define MINE 1\n" PIXEL));
  g_autoptr (GString) source = g_string_new ("#include <cudapipe/kernel.cuh>\n");
  cudapipe_kernel_append_source (kernel, "a", source);
  cudapipe_kernel_append_source (kernel, "b", source);
  g_autoptr (GBytes) code = cudapipe_compile (source->str, &target, &error);
  assert_ok (code);
}

static GBytes *
precompile (const char *source, gboolean ptx)
{
  g_autoptr (GError) error = NULL;

  hide_emulated_nvrtc ();
  require_compiler ();
  GBytes *code = cudapipe_compile_with (
      cudapipe_compiler_for_target (&target, NULL), (CudapipeCodeForm){ 80, ptx }, source, &error);
  assert_ok (code);
  return code;
}

static const char *
save_precompiled (const char *source, gboolean ptx)
{
  g_autoptr (GBytes) code = precompile (source, ptx);
  return scratch_write_data (
      ptx ? "k.ptx" : "k.cubin", g_bytes_get_data (code, NULL), g_bytes_get_size (code) - ptx);
}

static void
precompiled_kernels_carry_their_declarations (void)
{
  g_autoptr (CudapipeKernel) original = load (EVERYTHING);
  g_autofree char *source = cudapipe_kernel_exported_source (original);

  for (int ptx = 0; ptx < 2; ptx++) {
    g_autoptr (CudapipeKernel) kernel = load (save_precompiled (source, ptx));
    assert_is_everything (kernel);
    fail_unless (kernel->binary && !kernel->code);
  }
  fail_unless (truncate (scratch_path ("k.cubin"), 1000) == 0);
  assert_refused (scratch_path ("k.cubin"), "cut short");
}

static void
unfit_precompiled_kernels_are_refused (void)
{
#define START "#include <cudapipe/kernel.cuh>\nstruct Params { float a, b; };\n" FRAME
  for (int ptx = 0; ptx < 2; ptx++) {
    assert_refused (save_precompiled (START, ptx), "CUDAPIPE_EXPORT_KERNEL");
    assert_refused (
        save_precompiled (START "CUDAPIPE_EXPORT_KERNEL (\"//!param float a = 1\")", ptx),
        "has 8 bytes, but its declarations make 4");
    assert_refused (
        save_precompiled (START "#undef CUDAPIPE_KERNEL_INTERFACE\n"
                                "#define CUDAPIPE_KERNEL_INTERFACE 1 + " G_STRINGIFY (
                                    CUDAPIPE_NEWEST_INTERFACE) "\n"
                                                               "CUDAPIPE_EXPORT_KERNEL (\"\")",
            ptx),
        "but this cudapipe has interface " G_STRINGIFY (CUDAPIPE_NEWEST_INTERFACE));
  }
  assert_refused (scratch_write ("k.ptx", PIXEL), "is not PTX");
}

static void
unmatched_braces_are_put_down_to_their_line (void)
{
  assert_refused (scratch_write ("open.cu", PIXEL "\nvoid f () { if (1) { }\n"),
      "open.cu:3: this { is never closed");
  assert_refused (scratch_write ("stray.cu", PIXEL "}\n"), "stray.cu:2: this } closes nothing");
  cudapipe_kernel_unref (load (scratch_write ("fine.cu", PIXEL "char c = '}'; // {\n")));
  cudapipe_kernel_unref (load (scratch_write ("if.cu", PIXEL "#if 0\n{\n#endif\n")));
}

static void
what_only_looks_like_a_brace_or_a_function_is_not_one (void)
{
  static const char *const texts[] = {
    PIXEL "int f (int c) { switch (c) { case'{': return 1'000'000 + 0xff'ff'ff; } return u8'}'; }",
    PIXEL "void f () { asm (R\"ptx({ // \"\n})ptx\"); }",
    "//!buffer sample keep\n//!buffer max keep\n__device__ float4 filter ([[maybe_unused]] Image "
    "in, "
    "Position at, Params p) { return in.sample (max (at.x, 1), 0); }",
  };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (CudapipeKernel) kernel = load (scratch_write ("k.cu", texts[i]));

    for (guint j = 0; j < kernel->n_fields; j++)
      fail_if (kernel->fields[j].buffer.has_function, "%s", kernel->fields[j].name);
  }
}

static void
a_missing_return_is_an_error (void)
{
  const char *path = scratch_write (
      "silent.cu", "__device__ float4 pixel (float4 c, Position at, Params p) { c.x = 1; }");

  hide_emulated_nvrtc ();
  require_compiler ();
  assert_complaint (path, "missing return");
}

static gboolean
has_variables (const char *code)
{
  g_autofree char *text = g_strconcat (code, "\n" PIXEL, NULL);
  g_autoptr (CudapipeKernel) kernel = load (scratch_write ("k.cu", text));

  return kernel->has_variables;
}

static void
variables_are_told_from_constants (void)
{
  static const char *const variables[] = {
    "__device__ int n;", "int n = 0;", "__managed__ float history[4];", "__device__ int n (0);",
    "static __device__ int n {};", "namespace a { extern \"C\" { __device__ int n; } }",
    "struct S { int n; } s;", "struct S { int n; }; struct S s;",
    "struct S { static inline int n = 0; };",
    "__device__ int next () { static int n; return n++; }", "const char *name = \"\";",
    "__device__ int next () { static int n (0); return n++; }", "float (*chosen) (float x);",
    "struct S { mutable int n; }; const S s = {};", "template <typename T> __device__ T n;",
    "#define COUNTER(name) __device__ int name;\nCOUNTER (n)",
    "#define COUNTER(type, name) __device__ type name\nCOUNTER (int, n);",
    "#define KEPT static\nint next () { KEPT int n; return n++; }",
    "__device__ __align__ (16) int n[4];", "void f () {}\nint n;",
    "#define TWICE(T) T twice (T x) { return x + x; }\nTWICE (int) TWICE (float) __device__ int n;"
  };
  static const char *const constants[] = { "", "constexpr int A = 1, B = 2;",
    "static const float weights[] = { 1, 2 };", "__constant__ float table[2] = { 1, 2 };",
    "const char *const name = \"static int n;\";", "__device__ float f (float x);",
    "struct S { int n; static __device__ int f () { return 1; } static constexpr int N = 1; };",
    "template <typename T, int N = 2> static __device__ T f (T x) { T y = x; return y; }",
    "enum class E { A };\ntypedef unsigned char byte;\nusing uint = unsigned;\nstruct S;",
    "__device__ float4 operator+ (float4 a, float4 b) { static const int n = 1; return a; }",
    "namespace a { __device__ void f () { static __shared__ int n; } }\nusing namespace a;",
    "#define LIMIT(x) if (x > 1) return 1;",
    "#define SWAP(a, b) { float t = a; a = b; b = t; }\nstatic_assert (true);" };
  g_auto (GStrv) names = cudapipe_built_in_names ();

  for (guint i = 0; i < G_N_ELEMENTS (variables); i++)
    fail_unless (has_variables (variables[i]), "%s", variables[i]);
  for (guint i = 0; i < G_N_ELEMENTS (constants); i++)
    fail_if (has_variables (constants[i]), "%s", constants[i]);
  for (guint i = 0; names[i]; i++) {
    g_autoptr (CudapipeKernel) kernel = cudapipe_kernel_built_in (names[i], NULL);
    fail_if (kernel->has_variables, "%s", names[i]);
  }
}

static gboolean
entry_writes (const char *code)
{
  g_autofree char *text =
      g_strconcat ("//!result int n\n//!buffer a\n"
                   "__device__ float4 a (Image in, Position at, Params p) { ++*p.n; return {}; }\n",
          code, PIXEL, NULL);
  g_autoptr (CudapipeKernel) kernel = load (scratch_write ("k.cu", text));

  return kernel->entry_writes;
}

static void
only_an_entry_point_that_may_write_is_kept_to_one_visit (void)
{
  fail_if (entry_writes ("float f (Params p) { return p.a.at (0, 0).x; }"));
  fail_unless (entry_writes ("void f (Params p) { ++*p.n; }"));
  fail_unless (entry_writes ("void f (Params p) { a ({}, {}, p); }"));
  fail_unless (entry_writes ("#define COUNT ++*p.n\n"));
  fail_unless (entry_writes ("//!buffer own keep\n"));
}

static void
a_filters_reads_are_counted_through_its_loops_and_helpers (void)
{
  const guint countless = CUDAPIPE_COUNTLESS_READS;
  const struct {
    const char *before, *body;
    guint n_reads;
  } cases[] = {
    { "", "f (src.width, p.src.at (0, 0));", 0 },
    { "", "src.at (0, 0); src.sample (0, 0);", 2 },
    { "", "for (int y = -1; y <= 1; y++) for (int x = -2; x <= 2; x++) { src.at (x, y); }", 15 },
    { "", "for (int i = 0; i < 9; i++) src.at (i, 0); src.at (0, 0);", 10 },
    { "", "for (int i = 0; i < p.n; i++) p.image.at (i, 0); src.at (0, 0);", 1 },
    { "", "for (int i = 0; i < p.n; i++) src.at (i, 0);", countless },
    { "", "while (true) { src.at (0, 0); }", countless },
    { "", "do src.at (0, 0); while (true);", countless },
    { "float f (Image i) { i.at (0, 0); i.at (1, 0); }", "f (src); f (src); f (src);", 6 },
    { "#define TAP src.at (0, 0)", "TAP;", countless },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *text =
        g_strdup_printf ("%s\n__device__ float4 filter (Image src, Position at, Params p) { %s }",
            cases[i].before, cases[i].body);
    g_autoptr (CudapipeKernel) kernel = load (scratch_write ("k.cu", text));

    fail_unless (kernel->n_reads == cases[i].n_reads, "%u in %s", kernel->n_reads, text);
  }
}

static void
any_entry_point_may_ask_for_fields (void)
{
  g_autoptr (CudapipeKernel) whole = load (scratch_write ("k.cu", PIXEL));
  g_autoptr (CudapipeKernel) pixel = load (scratch_write ("k.cu", "//!fields\n" PIXEL));
  g_autoptr (CudapipeKernel) frame = load (scratch_write ("k.cu", "//!fields\n" FRAME));

  fail_unless (!whole->by_field && pixel->by_field && frame->by_field);
}

TEST_MAIN (TEST (variables_are_told_from_constants),
    TEST (only_an_entry_point_that_may_write_is_kept_to_one_visit),
    TEST (a_filters_reads_are_counted_through_its_loops_and_helpers),
    TEST (any_entry_point_may_ask_for_fields), TEST (unmatched_braces_are_put_down_to_their_line),
    TEST (what_only_looks_like_a_brace_or_a_function_is_not_one),
    TEST (a_missing_return_is_an_error), TEST (every_declaration_is_read),
    TEST (bad_declarations_say_what_is_valid), TEST (files_work_as_people_save_them),
    TEST (limits_are_enforced), TEST (guarded_headers_are_read_once),
    TEST (includes_are_found_beside_the_file), TEST (errors_give_the_users_file_and_line),
    TEST (a_file_name_never_becomes_code), TEST (kernels_leave_no_macro_behind),
    TEST (precompiled_kernels_carry_their_declarations),
    TEST (unfit_precompiled_kernels_are_refused))
