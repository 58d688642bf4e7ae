/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/color.h"

CudapipeAffine
cudapipe_affine_then (const CudapipeAffine *first, const CudapipeAffine *second)
{
  CudapipeAffine both = { 0 };

  for (int row = 0; row < 3; row++) {
    both.rows[row][3] = second->rows[row][3];
    for (int column = 0; column < 4; column++) {
      for (int k = 0; k < 3; k++)
        both.rows[row][column] += second->rows[row][k] * first->rows[k][column];
    }
  }
  return both;
}

CudapipeAffine
cudapipe_affine_invert_matrix (const CudapipeAffine *affine)
{
  const double (*m)[4] = affine->rows;
  CudapipeAffine inverse = { 0 };
  double determinant = 0;

  for (int row = 0; row < 3; row++) {
    for (int column = 0; column < 3; column++) {
      int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
      inverse.rows[column][row] = m[r1][c1] * m[r2][c2] - m[r1][c2] * m[r2][c1];
    }
    determinant += m[row][0] * inverse.rows[0][row];
  }
  for (int i = 0; i < 9; i++)
    inverse.rows[i / 3][i % 3] /= determinant;
  return inverse;
}

void
cudapipe_affine_apply (const CudapipeAffine *affine, const double in[3], double out[3])
{
  for (int row = 0; row < 3; row++) {
    const double *m = affine->rows[row];
    out[row] = m[0] * in[0] + m[1] * in[1] + m[2] * in[2] + m[3];
  }
}

static double
largest_code (const CudapipeFormat *format)
{
  return format->packing >= CUDAPIPE_PACKING_HALF ? 1 : (1 << format->components[0].depth) - 1;
}

/* A component's code is its value times `span`, plus `zero`. */
static void
find_range (const CudapipePicture *picture, int c, double *span, double *zero)
{
  gboolean is_chroma = picture->format.model == CUDAPIPE_MODEL_YUV && c > 0;
  double largest = largest_code (&picture->format), unit = (largest + 1) / 256;

  if (picture->colorimetry.range == GST_VIDEO_COLOR_RANGE_16_235) {
    *span = (is_chroma ? 224 : 219) * unit;
    *zero = (is_chroma ? 128 : 16) * unit;
  } else {
    *span = largest;
    *zero = is_chroma ? 128 * unit : 0;
  }
}

static CudapipeAffine
rgb_to_components (const CudapipePicture *picture)
{
  double kr = 0, kb = 0;

  if (picture->colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_RGB)
    return (CudapipeAffine){ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
  gst_video_color_matrix_get_Kr_Kb (picture->colorimetry.matrix, &kr, &kb);
  double kg = 1 - kr - kb, u = 0.5 / (1 - kb), v = 0.5 / (1 - kr);
  return (
      CudapipeAffine){ { { kr, kg, kb }, { -kr * u, -kg * u, 0.5 }, { 0.5, -kg * v, -kb * v } } };
}

CudapipeAffine
cudapipe_color_decoder (const CudapipePicture *picture)
{
  CudapipeAffine to_components = rgb_to_components (picture), normalise = { 0 };
  CudapipeAffine to_rgb = cudapipe_affine_invert_matrix (&to_components);

  for (int c = 0; c < (picture->format.model == CUDAPIPE_MODEL_GRAY ? 1 : 3); c++) {
    double span = 1, zero = 0;
    find_range (picture, c, &span, &zero);
    normalise.rows[c][c] = 1 / span;
    normalise.rows[c][3] = -zero / span;
  }
  return cudapipe_affine_then (&normalise, &to_rgb);
}

double
cudapipe_color_full_scale (const CudapipeFormat *format)
{
  return format->word_size == 1 ? 255 : 1;
}

CudapipeAffine
cudapipe_color_encoder (const CudapipePicture *picture, const CudapipeOptions *options)
{
  CudapipeAffine to_components = rgb_to_components (picture), to_codes = { 0 };

  for (int c = 0; c < 3; c++) {
    double span = 1, zero = 0, largest = largest_code (&picture->format);
    if (picture->is_tensor) {
      int channel = options->channel_order == CUDAPIPE_CHANNEL_ORDER_BGR ? 2 - c : c;
      to_codes.rows[c][c] = 1.0 / options->std[channel];
      to_codes.rows[c][3] = -(double) options->mean[channel] / options->std[channel];
    } else {
      find_range (picture, c, &span, &zero);
      to_codes.rows[c][c] = span / largest;
      to_codes.rows[c][3] = zero / largest;
    }
    to_codes.rows[c][c] *= cudapipe_color_full_scale (&picture->format);
    to_codes.rows[c][3] *= cudapipe_color_full_scale (&picture->format);
  }
  return cudapipe_affine_then (&to_components, &to_codes);
}
