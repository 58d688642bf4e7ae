/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out a pass's tables of taps. It runs before the pass whenever the geometry has changed,
 * with one thread for each entry. docs/conversion.md defines the filters. */
#include <cudapipe/pass/basics.cuh>

namespace cudapipe
{
using Axis = CudapipeAxis;

// The input that an entry reads: a progressive axis, or one field of an interlaced one.
struct Line {
  int step, first_row; // of its samples in the plane
  int n_samples;
  int crop_start, crop_length;
  int first_line; // of the cropped and mirrored frame
  float site;     // the pixel coordinate of sample 0
};

// The input pixels that one output pixel draws on. They count along the cropped and mirrored
// picture, and may lie beyond its ends.
struct Footprint {
  int first, last;
  double centre, reach;
  bool is_filtered;
};

static __device__ int
lines_of_field (int length, int parity)
{
  return (length + 1 - parity) / 2;
}

// An output field comes from the input field of the same parity, so that the field order stays.
static __device__ Line
find_line (const Axis &axis, int entry)
{
  int n_rows = subsampled (axis.frame_length, axis.sub);
  int parity =
      axis.one_field ? axis.one_field - 1 : axis.fields && axis.crop_length > 1 && entry & 1;
  Line line = { 1, 0, n_rows, axis.crop_start, axis.crop_length, parity ^ axis.mirrored };

  if (axis.mode == CUDAPIPE_CHROMA_FIELD)
    line.site = parity ? 0.75f : 0.25f;
  else
    line.site = axis.mode == CUDAPIPE_CHROMA_COSITED ? 0 : ((1 << axis.sub) - 1) * 0.5f;
  if (axis.fields) {
    line.step = 2;
    line.first_row = min (parity, n_rows - 1);
    line.n_samples = lines_of_field (n_rows, line.first_row);
    line.crop_start /= 2;
    line.crop_length = lines_of_field (axis.crop_length, parity);
    line.first_line = axis.mirrored ? (axis.crop_length - 1 - parity) % 2 : parity;
  }
  return line;
}

// Beyond the picture, the nearest pixel of it stands in: of the same field, if there is one.
static __device__ int
place_in_picture (const Axis &axis, int out_pixel)
{
  int index = out_pixel - axis.start, last = axis.length - 1;

  if (axis.fields && last > 0)
    return clamp (index, index & 1, last - ((last ^ index) & 1));
  return clamp (index, 0, last);
}

static __device__ float
filter_radius (const Axis &axis)
{
  if (axis.method == CUDAPIPE_METHOD_LANCZOS)
    return axis.antialias ? 3 : 4;
  return axis.method == CUDAPIPE_METHOD_BICUBIC ? 2 : 1;
}

static __device__ Footprint
find_footprint (const Axis &axis, const Line &line, int out_pixel)
{
  int index = place_in_picture (axis, out_pixel);
  double ratio = (double) axis.crop_length / axis.length;
  double in_frame = axis.one_field ? 2 * index + axis.one_field - 0.5 : index + 0.5;
  // It multiplies before it divides, so that a centre on the edge of a pixel is exactly there.
  double centre = in_frame * axis.crop_length / axis.length;
  bool is_area = axis.method == CUDAPIPE_METHOD_AREA;
  double reach =
      is_area ? ratio / 2 : filter_radius (axis) * (axis.antialias ? fmax (ratio, 1.0) : 1);

  if (axis.fields || axis.one_field)
    centre = (centre - line.first_line + 0.5) / 2;
  if (axis.crop_length == axis.length || axis.method == CUDAPIPE_METHOD_NEAREST)
    return { (int) floor (centre), (int) floor (centre) };
  // A pixel that the filter only touches weighs nothing, and must not lengthen the footprint.
  double extent = (is_area ? reach + 0.5 : reach) - 1e-9;
  return { (int) ceil (centre - 0.5 - extent), (int) floor (centre - 0.5 + extent), centre, reach,
    true };
}

static __device__ float
sinc (float x)
{
  return x == 0 ? 1 : sinpif (x) / (3.14159265358979f * x);
}

// Before it is normalised.
static __device__ float
weigh_pixel (const Axis &axis, const Line &line, const Footprint &footprint, int pixel)
{
  bool is_area = axis.method == CUDAPIPE_METHOD_AREA;
  double from_centre = pixel + 0.5 - footprint.centre;

  if (!footprint.is_filtered)
    return 1;
  if ((axis.antialias || is_area) && (pixel < 0 || pixel >= line.crop_length))
    return 0;
  if (is_area)
    return fmin (from_centre + 0.5, footprint.reach) - fmax (from_centre - 0.5, -footprint.reach);

  float radius = filter_radius (axis), x = fabs (from_centre) * radius / footprint.reach;
  float a = axis.antialias ? -0.5f : -0.75f;
  if (axis.method == CUDAPIPE_METHOD_LANCZOS)
    return sinc (x) * sinc (x / radius);
  if (axis.method == CUDAPIPE_METHOD_BICUBIC)
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
  return 1 - x;
}

// Where a pixel of the cropped and mirrored picture, whose edge repeats, lies among the samples.
static __device__ float
place_among_samples (const Axis &axis, const Line &line, int pixel)
{
  pixel = clamp (pixel, 0, line.crop_length - 1);
  pixel = line.crop_start + (axis.mirrored ? line.crop_length - 1 - pixel : pixel);
  if (axis.sub == 0 || axis.mode == CUDAPIPE_CHROMA_KEPT)
    return min (pixel >> axis.sub, line.n_samples - 1);
  return fminf (fmaxf ((pixel - line.site) / (1 << axis.sub), 0.0f), line.n_samples - 1.0f);
}

// Calls visit (output pixel, share) for the pixels that an entry stands for.
template <typename Visit>
static __device__ void
for_each_share (const Axis &axis, int entry, const Visit &visit)
{
  for (int place = -(1 << axis.out_sub) / 2; place < 1 << axis.out_sub; place++) {
    float share = chroma_share (axis.out_mode, axis.out_sub, place, axis.one_field == 2);

    if (share != 0)
      visit (entry * (1 << axis.out_sub) + place, share);
  }
}

static __device__ int
first_sample (const Axis &axis, const Line &line, int entry)
{
  int first = line.n_samples;

  for_each_share (axis, entry, [&] (int out_pixel, float) {
    Footprint footprint = find_footprint (axis, line, out_pixel);
    int lowest = axis.mirrored ? footprint.last : footprint.first;

    first = min (first, (int) place_among_samples (axis, line, lowest));
  });
  return first;
}

static __device__ void
fill_entry (const Axis &axis, int entry)
{
  Line line = find_line (axis, place_in_picture (axis, entry));
  int first =
      min (first_sample (axis, line, entry), first_sample (axis, line, entry ^ axis.partner));
  auto weight_at = [&] (int tap) -> float & {
    return axis.taps.weights[((long long) (tap / 4) * axis.taps.stride + entry) * 4 + tap % 4];
  };

  first = max (min (first, line.n_samples - axis.count), 0);
  if (axis.period.entries)
    first = first_periodic_tap (axis.period, entry - (axis.start >> axis.out_sub));
  axis.taps.first[entry] = first * line.step + line.first_row;
  for (int tap = 0; tap < (axis.count + 3) / 4 * 4; tap++)
    weight_at (tap) = 0;
  auto add = [&] (int pixel, float weight) {
    float place = place_among_samples (axis, line, pixel), beyond = place - (int) place;
    int tap = (int) place - first;

    // Only a periodic entry beyond the picture has taps that do not fit, and it is never used.
    if (tap >= 0 && tap < axis.count)
      weight_at (tap) += weight * (1 - beyond) * axis.gain;
    if (beyond > 0 && tap + 1 >= 0 && tap + 1 < axis.count)
      weight_at (tap + 1) += weight * beyond * axis.gain;
  };

  for_each_share (axis, entry, [&] (int out_pixel, float share) {
    Footprint footprint = find_footprint (axis, line, out_pixel);
    double total = 0;

    for (int pixel = footprint.first; pixel <= footprint.last; pixel++)
      total += weigh_pixel (axis, line, footprint, pixel);
    // At the end of a field, the whole filter may lie beyond the picture.
    if (total == 0)
      return add (footprint.first, share);
    for (int pixel = footprint.first; pixel <= footprint.last; pixel++)
      add (pixel, share * (float) (weigh_pixel (axis, line, footprint, pixel) / total));
  });
  // The parts may not add up exactly, and the tiled sampler counts on all lone taps being alike.
  if (axis.count == 1)
    weight_at (0) = axis.gain;
}

extern "C" __global__ void
cudapipe_weights (CUDAPIPE_ARGUMENT CudapipeWeightsArg argument)
{
  const Axis &axis = argument.axes[blockIdx.y / 2][blockIdx.y % 2];
  int number = blockIdx.x * blockDim.x + threadIdx.x;

  if (number < axis.taps.stride)
    fill_entry (axis, number - CUDAPIPE_LEAD);
}
} // namespace cudapipe
