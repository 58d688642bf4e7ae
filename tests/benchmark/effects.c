/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of effects, with a reference for each one's work on a flat colour. */
#include "effects.h"

#include "report.h"

#include <math.h>

#define SDR_WHITE 203.0
#define HDR_PEAK 1000.0

/* SMPTE ST 2084's constants. */
#define PQ_M1 0.1593017578125
#define PQ_M2 78.84375
#define PQ_C1 0.8359375
#define PQ_C2 18.8515625
#define PQ_C3 18.6875

static void
fill (double rgb[3], double grey)
{
  rgb[0] = rgb[1] = rgb[2] = grey;
}

static void
invert (double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] = 1 - rgb[c];
}

static void
brighten (double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] += 0.1;
}

static void
apply_gamma (double rgb[3])
{
  for (int c = 0; c < 3; c++)
    rgb[c] = pow (rgb[c], 1 / 2.2);
}

static void
halve_red (double rgb[3])
{
  rgb[0] /= 2;
}

static void
keep_luma (double rgb[3])
{
  fill (rgb, 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2]);
}

static void
find_no_edge (double rgb[3])
{
  fill (rgb, 0);
}

/* The patches change by more than denoise's threshold from one frame to the next, and the warp and
 * the lens move them by less than half their size. The settings of bloom and autolevels cost the
 * same as any, and leave the patches' colours as they are. */
const Effect effects[] = {
  { "sharpen", "sharpen", keep_flat_colors },
  { "sobel", "sobel", find_no_edge },
  { "denoise", "denoise, threshold=0.05", keep_flat_colors },
  { "lut3d", "lut3d, file='" ASSET_DIR "negative.cube'", invert },
  { "median", "median", keep_flat_colors },
  { "undistort", "undistort, k1=-0.25, k2=0.08", keep_flat_colors },
  { "warp", "warp, matrix=<1,0.03,0,-0.02,1,0,0.000004,0,1>", keep_flat_colors },
  { "user-filter", "kernel, file='" KERNEL_DIR "tent.cu'", keep_flat_colors },
  { "histogram", "histogram", keep_flat_colors, .changed = &(const GstVideoRectangle){ 0 } },
  { "pixelate", "pixelate, x=402, y=102, width=200, height=200", keep_flat_colors,
      .changed = &(const GstVideoRectangle){ 402, 102, 200, 200 } },
  { "blur-3", "blur, sigma=3", keep_flat_colors, .reach = 11 },
  { "blur-20", "blur, sigma=20", keep_flat_colors, .reach = 62 },
  { "bloom", "bloom, threshold=0.5, strength=0.001", keep_flat_colors },
  { "canny", "canny", find_no_edge },
  { "autolevels", "autolevels, max-gain=1", keep_flat_colors },
  { "background", "background, show=picture", keep_flat_colors },
  { "remap", "remap", keep_flat_colors },
  { "whitebalance", "whitebalance, red=0.5", halve_red },
  { "bilateral", "bilateral", keep_flat_colors },
  { "balance", "balance, brightness=0.1", brighten },
  { "chromakey", "chromakey", keep_flat_colors, .out_format = "BGRA" },
  { "gamma", "gamma, gamma=2.2", apply_gamma },
  { "grayscale", "grayscale", keep_luma },
  { "invert", "invert", invert },
  { "overlay", "overlay, file='" ASSET_DIR "banner.pfm'", keep_flat_colors },
  { NULL },
};

const Effect *
effect_named (const char *name)
{
  for (const Effect *effect = effects; effect->name; effect++) {
    if (g_str_equal (effect->name, name))
      return effect;
  }
  fail_row ("the benchmark has no effect named %s", name);
}

gboolean
effect_spares_patches (const Effect *effect, int height)
{
  return effect->reach <= height / 16;
}

static double
pq_from_light (double light)
{
  double power = pow (light / 10000, PQ_M1);
  return pow ((PQ_C1 + PQ_C2 * power) / (1 + PQ_C3 * power), PQ_M2);
}

static double
light_from_pq (double signal)
{
  double power = pow (signal, 1 / PQ_M2);
  return 10000 * pow (fmax (power - PQ_C1, 0) / (PQ_C2 - PQ_C3 * power), 1 / PQ_M1);
}

/* Through BT.2390's curve. */
static double
sdr_from_light (double light)
{
  double peak = pq_from_light (HDR_PEAK), white = pq_from_light (SDR_WHITE) / peak;
  double level = fmin (pq_from_light (light) / peak, 1), knee = 1.5 * white - 0.5;
  double t = (level - knee) / (1 - knee);

  if (t > 0)
    level = (2 * t * t * t - 3 * t * t + 1) * knee + (t * t * t - 2 * t * t + t) * (1 - knee) +
        (3 * t * t - 2 * t * t * t) * white;
  return pow (light_from_pq (level * peak) / SDR_WHITE, 1 / 2.4);
}

void
map_pq_grey (double rgb[3])
{
  fill (rgb, sdr_from_light (light_from_pq (rgb[0])));
}

void
map_hlg_grey (double rgb[3])
{
  double scene = rgb[0] <= 0.5 ? rgb[0] * rgb[0] / 3
                               : (exp ((rgb[0] - 0.55991073) / 0.17883277) + 0.28466892) / 12;

  fill (rgb, sdr_from_light (HDR_PEAK * pow (scene, 1.2)));
}
