/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses a kernel's //! lines, each by its row in one table, and lays out the Params struct. */
#include "effects/declarations.h"

#include "effects/param-declaration.h"
#include "cuda/fail.h"
#include "video/format.h"

#define SPACE " \t"
#define MAX_NAME_LENGTH 64
#define MAX_PASSES 16
#define MAX_RESULT_COUNT 65536
#define MAX_BLOCK_THREADS 1024
#define MAX_RESIZE_FACTOR 16
#define MAX_SPAN 1024
#define MAX_SHARED_BYTES (227 * 1024)

struct CudapipeDeclarations {
  CudapipeKernel *kernel;
  GString *constants;
  GString *members;
  GString *lines;
  gsize alignment;
  guint n_buffers;
  char *bayer_place; /* as FILE:LINE, if it takes a mosaic */

  guint32 seen; /* a bit for each row of `keywords` */
  /* For each kind of entry, the complaint about the first declaration that it cannot have. */
  char *misfits[CUDAPIPE_ENTRY_FRAME + 1];
  const CudapipePlace *place;
};

/* These layouts are part of the interface that precompiled kernels are built against. */
typedef struct {
  const char *type;
  gsize size, alignment;
  guint array_length; /* 0 unless it is an array of that type */
} Layout;

static const Layout param_layouts[] = {
  [CUDAPIPE_PARAM_FLOAT] = { "float", 4, 4 },
  [CUDAPIPE_PARAM_FLOAT2] = { "float2", 8, 8 },
  [CUDAPIPE_PARAM_INT] = { "int", 4, 4 },
  [CUDAPIPE_PARAM_BOOL] = { "bool", 1, 1 },
  [CUDAPIPE_PARAM_COLOR] = { "float4", 16, 16 },
  [CUDAPIPE_PARAM_ENUM] = { "int", 4, 4 },
  [CUDAPIPE_PARAM_MATRIX] = { "Matrix", 4 * CUDAPIPE_MATRIX_LENGTH, 4 },
  [CUDAPIPE_PARAM_IMAGE] = { "Image", sizeof (CudapipeImageArg), 8 },
  [CUDAPIPE_PARAM_LUT] = { "Lut", sizeof (CudapipeLutArg), 8 },
};

void
cudapipe_place_mark (const CudapipePlace *place, GString *code)
{
  g_string_append_printf (code, "#line %u \"", place->line);
  for (const char *c = place->origin; *c; c++) {
    if (*c == '"' || *c == '\\')
      g_string_append_c (code, '\\');
    g_string_append_c (code, g_ascii_iscntrl (*c) ? '?' : *c);
  }
  g_string_append (code, "\"\n");
}

char *
cudapipe_place_describe (const CudapipePlace *place)
{
  return g_strdup_printf ("%s:%u", place->origin, place->line);
}

char *
cudapipe_place_resolve (const CudapipePlace *place, const char *name)
{
  if (g_path_is_absolute (name) || g_str_equal (place->folder, "."))
    return g_strdup (name);
  return g_build_filename (place->folder, name, NULL);
}

static char *
take_word (const char **text, const char *delimiters)
{
  const char *start = *text + strspn (*text, SPACE);

  *text = start + strcspn (start, delimiters);
  return g_strndup (start, *text - start);
}

static gboolean
take_name (const char **text, char **name, GError **error)
{
  *name = take_word (text, SPACE "=[");
  gsize length = strlen (*name);

  if (!g_ascii_isalpha (**name) || length > MAX_NAME_LENGTH ||
      strspn (*name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") != length)
    return CUDAPIPE_FAIL (error, EFFECT,
        "\"%s\" is no name: use a letter and then letters, digits or underscores, %d at most",
        *name, MAX_NAME_LENGTH);
  if (g_str_equal (*name, "name") || g_str_equal (*name, "parent"))
    return CUDAPIPE_FAIL (error, EFFECT, "every effect has a property called %s already", *name);
  return TRUE;
}

static gboolean
take_count (const char **text, const char *what, guint min, guint max, guint *count, GError **error)
{
  g_autofree char *word = take_word (text, SPACE "]");
  guint64 number;

  if (!g_ascii_string_to_unsigned (word, 10, min, max, &number, NULL))
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s must be a whole number from %u to %u, not \"%s\"", what, min, max, word);
  *count = number;
  return TRUE;
}

/* The N of NAME[N]. `length` is left alone if there is none. */
static gboolean
take_length (const char **text, const char *what, guint max, guint *length, GError **error)
{
  *text += strspn (*text, SPACE);
  if (**text != '[')
    return TRUE;
  ++*text;
  if (!take_count (text, what, 1, max, length, error))
    return FALSE;
  *text += strspn (*text, SPACE);
  if (**text != ']')
    return CUDAPIPE_FAIL (error, EFFECT, "a [ is never closed");
  ++*text;
  return TRUE;
}

static gsize
round_up (gsize size, gsize alignment)
{
  return (size + alignment - 1) / alignment * alignment;
}

/* The field, which is valid until the next is added, or NULL. */
static CudapipeField *
add_field (CudapipeDeclarations *self, CudapipeFieldKind kind, const char *name, Layout layout,
    GError **error)
{
  CudapipeKernel *kernel = self->kernel;
  gsize offset = round_up (kernel->params_size, layout.alignment);
  gsize size = layout.size * MAX (layout.array_length, 1);

  for (guint i = 0; i < kernel->n_fields; i++) {
    if (g_str_equal (kernel->fields[i].name, name)) {
      g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "%s is declared twice", name);
      return NULL;
    }
  }
  if (offset + size > CUDAPIPE_MAX_PARAMS_SIZE) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT,
        "Params would be larger than the limit of %d bytes", CUDAPIPE_MAX_PARAMS_SIZE);
    return NULL;
  }

  kernel->params_size = offset + size;
  self->alignment = MAX (self->alignment, layout.alignment);
  cudapipe_place_mark (self->place, self->members);
  g_string_append_printf (self->members, layout.array_length ? "  %s %s[%u];\n" : "  %s %s;\n",
      layout.type, name, layout.array_length);

  kernel->fields = g_renew (CudapipeField, kernel->fields, kernel->n_fields + 1);
  kernel->fields[kernel->n_fields] = (CudapipeField){ kind, g_strdup (name), offset };
  return &kernel->fields[kernel->n_fields++];
}

static void
add_constants (CudapipeDeclarations *self, const CudapipeParam *param)
{
  cudapipe_place_mark (self->place, self->constants);
  g_string_append (self->constants, "enum {");
  for (guint i = 0; param->choices[i]; i++) {
    g_autofree char *name = g_strconcat (param->name, "_", param->choices[i], NULL);
    g_autofree char *upper = g_ascii_strup (g_strdelimit (name, "-", '_'), -1);
    g_string_append_printf (self->constants, " %s,", upper);
  }
  g_string_append (self->constants, " };\n");
}

static gboolean
add_property (CudapipeDeclarations *self, CudapipeFieldKind kind, CudapipeParamType type,
    const char *text, GError **error)
{
  Layout layout = param_layouts[type];
  g_autofree char *name = NULL;

  if (!take_name (&text, &name, error) ||
      (kind == CUDAPIPE_FIELD_PARAM &&
          !take_length (
              &text, "an array's length", CUDAPIPE_MAX_ARRAY_LENGTH, &layout.array_length, error)))
    return FALSE;
  if (layout.array_length && type != CUDAPIPE_PARAM_FLOAT && type != CUDAPIPE_PARAM_INT)
    return CUDAPIPE_FAIL (error, EFFECT, "%s cannot be an array: only floats and ints can", name);

  g_autoptr (CudapipeParam) param =
      cudapipe_param_declare (type, name, layout.array_length, text, self->place, error);
  CudapipeField *field = param ? add_field (self, kind, name, layout, error) : NULL;
  if (!field)
    return FALSE;
  if (param->choices)
    add_constants (self, param);
  field->param = g_steal_pointer (&param);
  return TRUE;
}

static gboolean
declare_param (CudapipeDeclarations *self, const char *text, GError **error)
{
  g_autofree char *word = take_word (&text, SPACE);
  const char *name = g_str_equal (word, "colour") ? "color" : word;

  for (CudapipeParamType type = 0; type <= CUDAPIPE_PARAM_MATRIX; type++) {
    if (g_str_equal (name, cudapipe_param_type_name (type)))
      return add_property (self, CUDAPIPE_FIELD_PARAM, type, text, error);
  }
  return CUDAPIPE_FAIL (error, EFFECT,
      "unknown type \"%s\"; the types are float, int, bool, color, enum, float2 and matrix", word);
}

static gboolean
declare_image (CudapipeDeclarations *self, const char *text, GError **error)
{
  return add_property (self, CUDAPIPE_FIELD_IMAGE, CUDAPIPE_PARAM_IMAGE, text, error);
}

static gboolean
declare_lut (CudapipeDeclarations *self, const char *text, GError **error)
{
  return add_property (self, CUDAPIPE_FIELD_LUT, CUDAPIPE_PARAM_LUT, text, error);
}

static gboolean
declare_previous (CudapipeDeclarations *self, const char *text, GError **error)
{
  Layout layout = param_layouts[CUDAPIPE_PARAM_IMAGE];
  return add_field (self, CUDAPIPE_FIELD_PREVIOUS, "previous", layout, error) != NULL;
}

static gboolean
declare_input (CudapipeDeclarations *self, const char *text, GError **error)
{
  Layout layout = param_layouts[CUDAPIPE_PARAM_IMAGE];
  g_autofree char *name = NULL;

  return take_name (&text, &name, error) &&
      add_field (self, CUDAPIPE_FIELD_INPUT, name, layout, error) != NULL;
}

static gboolean
declare_regions (CudapipeDeclarations *self, const char *text, GError **error)
{
  Layout layout = { "Regions", sizeof (CudapipeRegionsArg), 8 };
  g_autoptr (GStrvBuilder) labels = g_strv_builder_new ();

  while (*(text += strspn (text, SPACE ","))) {
    gboolean is_quoted = *text == '"';
    text += is_quoted;
    g_autofree char *label = take_word (&text, is_quoted ? "\"" : SPACE ",");
    text += is_quoted && *text;
    g_strv_builder_add (labels, label);
  }
  self->kernel->classes = g_strv_builder_end (labels);
  return add_field (self, CUDAPIPE_FIELD_REGIONS, "regions", layout, error) != NULL;
}

static gboolean
declare_result (CudapipeDeclarations *self, const char *text, GError **error)
{
  static const struct {
    const char *name, *pointer;
    GType type;
  } types[] = { { "int", "int *", G_TYPE_INT }, { "unsigned", "unsigned *", G_TYPE_UINT },
    { "uint64", "unsigned long long *", G_TYPE_UINT64 }, { "float", "float *", G_TYPE_FLOAT } };
  g_autofree char *word = take_word (&text, SPACE);
  g_autofree char *name = NULL;
  guint t = 0, count = 0;

  while (t < G_N_ELEMENTS (types) && !g_str_equal (word, types[t].name))
    t++;
  if (t == G_N_ELEMENTS (types))
    return CUDAPIPE_FAIL (
        error, EFFECT, "unknown type \"%s\"; a result is int, unsigned, uint64 or float", word);
  if (!take_name (&text, &name, error) ||
      !take_length (&text, "a result's length", MAX_RESULT_COUNT, &count, error))
    return FALSE;
  if (g_str_equal (name, "int") || g_str_equal (name, "long"))
    return CUDAPIPE_FAIL (
        error, EFFECT, "a result's type is one word: int, unsigned, uint64 or float");

  CudapipeField *field =
      add_field (self, CUDAPIPE_FIELD_RESULT, name, (Layout){ types[t].pointer, 8, 8 }, error);
  if (!field)
    return FALSE;
  field->result_type = types[t].type;
  field->result_count = count;
  return TRUE;
}

static gboolean
declare_buffer (CudapipeDeclarations *self, const char *text, GError **error)
{
  static const char *const taken[] = { "pixel", "filter", "frame", "Params", NULL };
  g_autofree char *name = NULL;

  if (++self->n_buffers > CUDAPIPE_MAX_BUFFERS)
    return CUDAPIPE_FAIL (
        error, EFFECT, "a kernel may have at most %d buffers", CUDAPIPE_MAX_BUFFERS);
  if (!take_name (&text, &name, error))
    return FALSE;
  if (g_strv_contains (taken, name))
    return CUDAPIPE_FAIL (error, EFFECT, "a buffer cannot be called %s", name);

  CudapipeField *field =
      add_field (self, CUDAPIPE_FIELD_BUFFER, name, param_layouts[CUDAPIPE_PARAM_IMAGE], error);
  if (!field)
    return FALSE;
  field->buffer.place = cudapipe_place_describe (self->place);
  return cudapipe_buffer_parse_options (&field->buffer, text, error);
}

static gboolean
declare_resize (CudapipeDeclarations *self, const char *text, GError **error)
{
  text += strspn (text, SPACE);
  self->kernel->resizes = TRUE;
  return cudapipe_ratio_parse (
      "the factor", *text ? text : "1", MAX_RESIZE_FACTOR, &self->kernel->resize_factor, error);
}

static gboolean
declare_about (CudapipeDeclarations *self, const char *text, GError **error)
{
  g_autofree char *before = self->kernel->about;

  self->kernel->about =
      g_strstrip (g_strjoin (" ", before ? before : "", text + strspn (text, SPACE), NULL));
  return TRUE;
}

static gboolean
declare_alpha (CudapipeDeclarations *self, const char *text, GError **error)
{
  self->kernel->makes_alpha = TRUE;
  return TRUE;
}

static gboolean
declare_fields (CudapipeDeclarations *self, const char *text, GError **error)
{
  self->kernel->by_field = TRUE;
  return TRUE;
}

static gboolean
declare_passes (CudapipeDeclarations *self, const char *text, GError **error)
{
  return take_count (&text, "the number of passes", 1, MAX_PASSES, &self->kernel->passes, error);
}

static gboolean
declare_block (CudapipeDeclarations *self, const char *text, GError **error)
{
  guint *block = self->kernel->block;

  if (!take_count (&text, "the block's width", 1, MAX_BLOCK_THREADS, &block[0], error) ||
      !take_count (&text, "the block's height", 1, MAX_BLOCK_THREADS, &block[1], error))
    return FALSE;
  return block[0] * block[1] <= MAX_BLOCK_THREADS ||
      CUDAPIPE_FAIL (error, EFFECT, "a block may have at most %d threads", MAX_BLOCK_THREADS);
}

static gboolean
declare_span (CudapipeDeclarations *self, const char *text, GError **error)
{
  return take_count (&text, "the span's width", 1, MAX_SPAN, &self->kernel->span[0], error) &&
      take_count (&text, "the span's height", 1, MAX_SPAN, &self->kernel->span[1], error);
}

static gboolean
declare_shared (CudapipeDeclarations *self, const char *text, GError **error)
{
  return take_count (
      &text, "the size of shared memory", 0, MAX_SHARED_BYTES, &self->kernel->shared_bytes, error);
}

static gboolean
fail_on_format (const char *name, GError **error)
{
  g_autoptr (GString) known = g_string_new (CUDAPIPE_FLOAT_FORMAT_NAME);
  guint n_formats;
  const GstVideoFormat *formats = cudapipe_video_formats (&n_formats);

  for (guint i = 0; i < n_formats; i++)
    g_string_append_printf (known, " %s", gst_video_format_to_string (formats[i]));
  return CUDAPIPE_FAIL (error, EFFECT,
      "unknown format \"%s\"; the formats are %s, and those of Bayer caps, such as rggb and "
      "bggr12le",
      name, known->str);
}

static gboolean
declare_formats (CudapipeDeclarations *self, const char *text, GError **error)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  do {
    g_autofree char *name = take_word (&text, SPACE ",");
    gboolean is_bayer = cudapipe_format_of_bayer (name, &(CudapipeFormat){ 0 });

    if (is_bayer && !self->bayer_place)
      self->bayer_place = cudapipe_place_describe (self->place);
    if (!is_bayer && !g_str_equal (name, CUDAPIPE_FLOAT_FORMAT_NAME) &&
        cudapipe_video_format_from_name (name) == GST_VIDEO_FORMAT_UNKNOWN)
      return fail_on_format (name, error);
    g_strv_builder_add (names, name);
    text += strspn (text, SPACE ",");
  } while (*text);
  self->kernel->formats = g_strv_builder_end (names);
  return TRUE;
}

static gboolean
declare_inplace (CudapipeDeclarations *self, const char *text, GError **error)
{
  self->kernel->in_place = TRUE;
  return TRUE;
}

static const struct {
  const char *name;
  gboolean (*declare) (CudapipeDeclarations *self, const char *text, GError **error);
  gboolean repeats;
  const char *only_for; /* an entry point's name */
} keywords[] = {
  { "about", declare_about, TRUE },
  { "param", declare_param, TRUE },
  { "image", declare_image, TRUE },
  { "lut", declare_lut, TRUE },
  { "previous", declare_previous },
  { "regions", declare_regions },
  { "result", declare_result, TRUE },
  { "buffer", declare_buffer, TRUE },
  { "input", declare_input, TRUE },
  { "alpha", declare_alpha },
  { "fields", declare_fields },
  { "passes", declare_passes, FALSE, "filter" },
  { "resize", declare_resize, FALSE, "filter" },
  { "block", declare_block, FALSE, "frame" },
  { "span", declare_span, FALSE, "frame" },
  { "shared", declare_shared, FALSE, "frame" },
  { "formats", declare_formats, FALSE, "frame" },
  { "inplace", declare_inplace, FALSE, "frame" },
};

static void
note_misfits (CudapipeDeclarations *self, const char *keyword, const char *only_for)
{
  for (CudapipeEntry e = 0; only_for && e < G_N_ELEMENTS (self->misfits); e++) {
    if (!self->misfits[e] && !g_str_equal (only_for, cudapipe_entry_name (e)))
      self->misfits[e] =
          g_strdup_printf ("%s:%u: //!%s is for a %s kernel, but this is a %s kernel",
              self->place->origin, self->place->line, keyword, only_for, cudapipe_entry_name (e));
  }
}

static gboolean
declare (CudapipeDeclarations *self, const char *text, GError **error)
{
  g_autofree char *word = take_word (&text, SPACE);
  g_autoptr (GString) known = g_string_new (NULL);

  for (guint k = 0; k < G_N_ELEMENTS (keywords); k++) {
    g_string_append_printf (known, "%s%s", k ? ", " : "", keywords[k].name);
    if (!g_str_equal (word, keywords[k].name))
      continue;
    if (self->seen & 1u << k && !keywords[k].repeats)
      return CUDAPIPE_FAIL (error, EFFECT, "//!%s is declared twice", word);
    self->seen |= 1u << k;
    note_misfits (self, word, keywords[k].only_for);
    return keywords[k].declare (self, text, error);
  }
  return CUDAPIPE_FAIL (
      error, EFFECT, "unknown declaration //!%s; the declarations are %s", word, known->str);
}

gboolean
cudapipe_declarations_add (
    CudapipeDeclarations *self, const char *text, const CudapipePlace *place, GError **error)
{
  self->place = place;
  g_string_append_printf (self->lines, "//!%s\n", text);
  if (declare (self, text, error))
    return TRUE;
  g_prefix_error (error, "%s:%u: ", place->origin, place->line);
  return FALSE;
}

static gboolean
check_members (const CudapipeDeclarations *self, GError **error)
{
  for (guint i = 0; i < self->kernel->n_fields; i++) {
    const CudapipeField *field = &self->kernel->fields[i];
    gboolean is_buffer = field->kind == CUDAPIPE_FIELD_BUFFER;

    if (is_buffer && !field->buffer.has_function && !field->buffer.keep)
      return CUDAPIPE_FAIL (error, EFFECT,
          "%s: nothing fills the buffer %s. Declare it with keep, or in a source file define:\n"
          "  __device__ float4 %s (Image in, Position at, Params p)",
          field->buffer.place, field->name, field->name);
    if (self->bayer_place &&
        (is_buffer || field->kind == CUDAPIPE_FIELD_PREVIOUS ||
            field->kind == CUDAPIPE_FIELD_REGIONS))
      return CUDAPIPE_FAIL (error, EFFECT,
          "%s: a kernel that takes a Bayer mosaic runs before the crop and the scaling, so it "
          "cannot have //!buffer, //!previous or //!regions",
          self->bayer_place);
  }
  return TRUE;
}

char *
cudapipe_declarations_finish (CudapipeDeclarations *self, GError **error)
{
  CudapipeKernel *kernel = self->kernel;

  if (self->misfits[kernel->entry]) {
    g_set_error_literal (
        error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, self->misfits[kernel->entry]);
    return NULL;
  }
  if (!check_members (self, error))
    return NULL;
  /* An empty struct takes a byte in C++. */
  kernel->params_size = round_up (MAX (kernel->params_size, 1), self->alignment);
  kernel->declarations = g_strdup (self->lines->str);
  return g_strdup_printf ("%sstruct Params {\n%s};\nstatic_assert (sizeof (Params) == %zu);\n",
      self->constants->str, self->members->str, kernel->params_size);
}

CudapipeDeclarations *
cudapipe_declarations_new (CudapipeKernel *kernel)
{
  CudapipeDeclarations *self = g_new0 (CudapipeDeclarations, 1);

  self->kernel = kernel;
  self->constants = g_string_new (NULL);
  self->members = g_string_new (NULL);
  self->lines = g_string_new (NULL);
  self->alignment = 1;
  kernel->passes = 1;
  kernel->block[0] = 32;
  kernel->block[1] = 8;
  kernel->span[0] = kernel->span[1] = 1;
  return self;
}

void
cudapipe_declarations_free (CudapipeDeclarations *self)
{
  g_string_free (self->constants, TRUE);
  g_string_free (self->members, TRUE);
  g_string_free (self->lines, TRUE);
  g_free (self->bayer_place);
  for (guint e = 0; e < G_N_ELEMENTS (self->misfits); e++)
    g_free (self->misfits[e]);
  g_free (self);
}
