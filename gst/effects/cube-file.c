/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* .cube look-up tables, in Adobe's dialect and in DaVinci Resolve's. */
#include "effects/table.h"

#include "effects/user-file.h"
#include "cuda/fail.h"

#include <math.h>

#define SPACE " \t\v\f"
#define MAX_KEYWORD_SHOWN 40

typedef struct {
  gboolean given;
  float min[3], max[3];
} Domain;

typedef struct {
  int size_1d, size_3d;
  Domain domain, range_1d, range_3d;
  gboolean video_in, video_out;

  CudapipeTable *table; /* from the first entry on */
  float *entries;
  gsize n_read;
} Cube;

static gsize
n_entries (const Cube *cube)
{
  return cube->size_1d + (gsize) cube->size_3d * cube->size_3d * cube->size_3d;
}

/* Exactly `count` finite numbers, and then nothing but a comment. */
static gboolean
parse_numbers (const char *text, int count, float *numbers, GError **error)
{
  const char *next = text;
  int found = 0;

  for (char *end; found < count; found++, next = end) {
    numbers[found] = g_ascii_strtod (next, &end);
    if (end == next || !isfinite (numbers[found]) || !strchr (SPACE "#", *end))
      break;
  }
  next += strspn (next, SPACE);
  if (found == count && (*next == '\0' || *next == '#'))
    return TRUE;

  g_autofree char *shown = g_strstrip (g_utf8_make_valid (text, MIN (strlen (text), 60)));
  return CUDAPIPE_FAIL (error, EFFECT, "expected %d %s, but found \"%s\"", count,
      count == 1 ? "number" : "numbers with decimal points and spaces between them", shown);
}

static gboolean
parse_size (const char *text, const char *keyword, int limit, int *size, GError **error)
{
  float number;

  if (*size)
    return CUDAPIPE_FAIL (error, EFFECT, "%s is given twice", keyword);
  if (!parse_numbers (text, 1, &number, error))
    return FALSE;
  if (number < 2 || number > limit || number != floorf (number))
    return CUDAPIPE_FAIL (error, EFFECT, "%s must be a whole number from 2 to %d", keyword, limit);
  *size = number;
  return TRUE;
}

static gboolean
parse_range (const char *text, Domain *domain, GError **error)
{
  float ends[2];

  if (!parse_numbers (text, 2, ends, error))
    return FALSE;
  *domain = (Domain){ TRUE, { ends[0], ends[0], ends[0] }, { ends[1], ends[1], ends[1] } };
  return TRUE;
}

static gboolean
parse_flag (const char *text, const char *keyword, gboolean *flag, GError **error)
{
  *flag = TRUE;
  return strchr ("#", text[strspn (text, SPACE)]) ||
      CUDAPIPE_FAIL (error, EFFECT, "%s takes no value", keyword);
}

static gboolean
parse_keyword (Cube *cube, const char *line, GError **error)
{
  gsize length = strcspn (line, SPACE "\"#");
  g_autofree char *keyword = g_ascii_strup (line, MIN (length, MAX_KEYWORD_SHOWN));
  const char *rest = line + length;

  if (g_str_equal (keyword, "TITLE"))
    return TRUE;
  if (cube->table && g_str_has_suffix (keyword, "D_SIZE"))
    return CUDAPIPE_FAIL (error, EFFECT, "sizes must come before the entries");
  if (g_str_equal (keyword, "LUT_1D_SIZE"))
    return parse_size (rest, keyword, CUDAPIPE_MAX_LUT_1D, &cube->size_1d, error);
  if (g_str_equal (keyword, "LUT_3D_SIZE"))
    return parse_size (rest, keyword, CUDAPIPE_MAX_LUT_3D, &cube->size_3d, error);
  if (g_str_equal (keyword, "LUT_1D_INPUT_RANGE"))
    return parse_range (rest, &cube->range_1d, error);
  if (g_str_equal (keyword, "LUT_3D_INPUT_RANGE"))
    return parse_range (rest, &cube->range_3d, error);
  if (g_str_equal (keyword, "LUT_IN_VIDEO_RANGE"))
    return parse_flag (rest, keyword, &cube->video_in, error);
  if (g_str_equal (keyword, "LUT_OUT_VIDEO_RANGE"))
    return parse_flag (rest, keyword, &cube->video_out, error);
  if (g_str_equal (keyword, "DOMAIN_MIN"))
    return parse_numbers (rest, 3, cube->domain.min, error);
  if (g_str_equal (keyword, "DOMAIN_MAX"))
    return parse_numbers (rest, 3, cube->domain.max, error);

  g_autofree char *shown = g_utf8_make_valid (line, MIN (length, MAX_KEYWORD_SHOWN));
  return CUDAPIPE_FAIL (error, EFFECT,
      "unknown keyword \"%s\"; the keywords are TITLE, LUT_1D_SIZE, LUT_3D_SIZE, DOMAIN_MIN, "
      "DOMAIN_MAX, LUT_1D_INPUT_RANGE, LUT_3D_INPUT_RANGE, LUT_IN_VIDEO_RANGE and "
      "LUT_OUT_VIDEO_RANGE",
      shown);
}

static gboolean
parse_entry (Cube *cube, const char *line, GError **error)
{
  if (n_entries (cube) == 0)
    return CUDAPIPE_FAIL (error, EFFECT, "LUT_1D_SIZE or LUT_3D_SIZE must come before the entries");
  if (cube->n_read == n_entries (cube))
    return CUDAPIPE_FAIL (error, EFFECT,
        "there are more than the %" G_GSIZE_FORMAT " entries that the size calls for",
        cube->n_read);
  if (!cube->table)
    cube->table = cudapipe_table_new (n_entries (cube), &cube->entries, error);
  if (!cube->table)
    return FALSE;

  float *entry = cube->entries + 4 * cube->n_read++;
  entry[3] = 1;
  return parse_numbers (line, 3, entry, error);
}

static gboolean
parse_line (Cube *cube, const char *line, GError **error)
{
  line += strspn (line, SPACE);
  if (*line == '\0' || *line == '#')
    return TRUE;
  return g_ascii_isalpha (*line) ? parse_keyword (cube, line, error)
                                 : parse_entry (cube, line, error);
}

static gboolean
copy_domain (const Domain *domain, float *min, float *max, GError **error)
{
  for (int c = 0; c < 3; c++) {
    if (!(domain->min[c] < domain->max[c]))
      return CUDAPIPE_FAIL (error, EFFECT, "the domain's minimum must be below its maximum");
    min[c] = domain->min[c];
    max[c] = domain->max[c];
  }
  return TRUE;
}

/* In video range, 0 to 1 spans the codes 0 to 1023, with black at 64 and white at 940. Kernels have
 * black at 0 and white at 1. */
static void
from_video_range (float *color)
{
  for (int c = 0; c < 3; c++)
    color[c] = (color[c] * 1023.0 - 64) / (940 - 64);
}

/* The file's input is its first table's, and its output is its last table's. */
static void
apply_video_ranges (const Cube *cube, CudapipeLutArg *lut)
{
  if (cube->video_in) {
    from_video_range (cube->size_1d ? lut->min_1d : lut->min_3d);
    from_video_range (cube->size_1d ? lut->max_1d : lut->max_3d);
  }
  for (gsize i = cube->size_3d ? cube->size_1d : 0; cube->video_out && i < cube->n_read; i++)
    from_video_range (cube->entries + 4 * i);
}

static gboolean
finish (Cube *cube, GError **error)
{
  if (n_entries (cube) == 0)
    return CUDAPIPE_FAIL (error, EFFECT, "there is no LUT_1D_SIZE or LUT_3D_SIZE");
  if (!cube->table || cube->n_read != n_entries (cube))
    return CUDAPIPE_FAIL (error, EFFECT,
        "the size calls for %" G_GSIZE_FORMAT " entries, but there are %" G_GSIZE_FORMAT,
        n_entries (cube), cube->n_read);

  /* DOMAIN_MIN and DOMAIN_MAX describe the file's input, which is that of its first table. */
  CudapipeLutArg *lut = &cube->table->lut;
  const Domain *of_1d = cube->range_1d.given ? &cube->range_1d : &cube->domain;
  const Domain *of_3d = cube->range_3d.given || cube->size_1d ? &cube->range_3d : &cube->domain;
  lut->size_1d = cube->size_1d;
  lut->size_3d = cube->size_3d;
  if (!copy_domain (of_1d, lut->min_1d, lut->max_1d, error) ||
      !copy_domain (of_3d, lut->min_3d, lut->max_3d, error))
    return FALSE;
  apply_video_ranges (cube, lut);
  return TRUE;
}

static gboolean
parse_cube (Cube *cube, const char *name, char *text, GError **error)
{
  for (guint number = 1; text; number++) {
    if (!parse_line (cube, strsep (&text, "\n"), error)) {
      g_prefix_error (error, "%s:%u: ", name, number);
      return FALSE;
    }
  }
  if (!finish (cube, error)) {
    g_prefix_error (error, "%s: ", name);
    return FALSE;
  }
  return TRUE;
}

CudapipeTable *
cudapipe_table_load_cube (const char *path, GError **error)
{
  g_autofree char *text = cudapipe_text_read (path, CUDAPIPE_MAX_TABLE_FILE_SIZE, error);
  g_autofree char *name = g_utf8_make_valid (path, -1);
  const Domain unit = { .max = { 1, 1, 1 } };
  Cube cube = { .domain = unit, .range_1d = unit, .range_3d = unit };

  if (!text || !parse_cube (&cube, name, text, error))
    g_clear_pointer (&cube.table, cudapipe_table_unref);
  return cube.table;
}
