/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels compiled for their formats. Each pair of formats and kind of scaling costs a compile, so
 * each is then used at several sizes, up to several tiles of interior and a ragged edge. */
#include "support/converter.h"

static const char *const sizes[] = { "1x1", "7x3", "288x36", "301x37" };

/* Every format is the input of one pair and the output of another. */
static void
check_share_of_formats (guint share, guint n_shares)
{
  guint n;
  const RefFormat *formats = ref_formats (&n);

  for (guint i = share; i < n; i += n_shares) {
    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++)
      check ("%s %s > %s %s", formats[i].name, sizes[s], formats[(i + 22) % n].name, sizes[s]);
  }
}

static void
even_formats (void)
{
  check_share_of_formats (0, 2);
}

static void
odd_formats (void)
{
  check_share_of_formats (1, 2);
}

static void
nv12_and_rgba (void)
{
  const char *sites[] = { "jpeg", "mpeg2" };

  for (guint i = 0; i < G_N_ELEMENTS (sites); i++) {
    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++) {
      check ("NV12 %s chroma-site=%s > RGBA %s", sizes[s], sites[i], sizes[s]);
      check ("RGBA %s > NV12 %s chroma-site=%s", sizes[s], sizes[s], sites[i]);
    }
  }
  for (int crop = 1; crop <= 8; crop *= 2) {
    check ("NV12 300x40 > RGBA | crop-left=%d crop-top=%d", crop, crop);
    check ("RGBA 300x40 > NV12 | crop-left=%d crop-top=%d", crop, crop);
  }
  check ("NV12 1280x720 > RGBA 1280x720");
}

static void
repacking (void)
{
  g_autoptr (RefFrame) in = frame_from_shorthand ("NV12 301x37", REF_NOISE);
  g_autoptr (Converter) converter = converter_new ("NV12 301x37", "I420", "");
  g_autoptr (RefFrame) out = converter_convert (converter, in);

  assert_same_samples (out, in, "NV12 > I420");
}

static void
scaling (void)
{
  const char *methods[] = { "method=bilinear", "method=nearest", "method=lanczos",
    "antialias=false" };

  for (guint m = 0; m < G_N_ELEMENTS (methods); m++) {
    check ("NV12 640x144 chroma-site=mpeg2 > RGBA 320x72 | %s", methods[m]);
    check ("NV12 501x133 chroma-site=mpeg2 > RGBA 187x61 | %s", methods[m]);
    check ("NV12 101x33 chroma-site=mpeg2 > RGBA 290x71 | %s", methods[m]);
  }
  check ("NV12 1920x540 chroma-site=mpeg2 > RGBA 9x5");
  check ("RGBA 400x90 > NV12 270x70 | method=bicubic");
  check ("I420 400x90 > I420 200x45 | method=area");
}

/* At these, a filter ends exactly on the edge of a pixel. */
static void
simple_ratios (void)
{
  static const int widths[] = { 4, 8, 280 };

  for (guint i = 0; i < G_N_ELEMENTS (widths); i++) {
    int w = widths[i], h = MIN (w, 28);

    check ("NV12 %dx%d chroma-site=mpeg2 > NV12 %dx%d chroma-site=cosited", 2 * w, 2 * h, w, h);
    check ("P010_10LE %dx%d > RGB %dx%d | method=bicubic", 3 * w / 2, 3 * h / 2, w, h);
    check ("UYVY %dx%d > Y41B %dx%d chroma-site=mpeg2 | method=area", 3 * w, 3 * h, w, h);
    check ("A420 %dx%d > ARGB64 %dx%d | method=lanczos antialias=false", w / 2, h / 2, w, h);
    check ("RGB %dx%d > I420 %dx%d | add-borders=false", 4 * w, h, w, h);
  }
  check ("RGBA 80x40 > NV12 49x20 pixel-aspect-ratio=1/1 chroma-site=cosited");
  check ("RGBA 80x40 > NV12 40x29 pixel-aspect-ratio=1/1 chroma-site=cosited");
}

/* Only these get the tallest blocks and the largest tiles. */
static void
large_pictures (void)
{
  check ("NV12 512x512 chroma-site=mpeg2 > I420 1024x1024 chroma-site=mpeg2");
  check ("NV12 700x394 > NV12 1920x1080 | add-borders=false");
}

static void
geometry (void)
{
  check ("NV12 200x150 > RGBA | video-direction=90r");
  check ("NV12 301x37 > RGBA | video-direction=180");
  check ("NV12 320x180 > NV12 151x151 pixel-aspect-ratio=1/1 | border-color=0xff2060c0");
  check ("NV12 300x60 interlace-mode=interleaved > RGBA");
  check ("UYVY 300x62 interlace-mode=interleaved > I420 200x46 | video-direction=vert");
  check ("UYVY 300x60 interlace-mode=interleaved > I420 200x44");
}

static void
light (void)
{
  check_pattern (REF_MUTED, "P010_10LE 301x37 colorimetry=bt2100-pq > NV12 colorimetry=bt709");
  check ("RGBA 301x37 > RGBA colorimetry=1:1:10:7 | primaries-mode=fast gamma-mode=remap");
}

static void
mosaics (void)
{
  check ("rggb 301x37 > RGBA");
  check ("gbrg12le 301x37 > NV12 150x20");
}

static void
tensors (void)
{
  check ("NV12 480x270 > float16 160:160:3:1 | mean=<0.485,0.456,0.406> std=<0.229,0.224,0.225>");
  check ("RGB 301x37 > float32 3:301:37:1");
  check ("NV12 301x37 > uint8 301:37:3:1 | channel-order=bgr");
}

int
main (int argc, char **argv)
{
  static const Test tests[] = { TEST (even_formats), TEST (odd_formats), TEST (nv12_and_rgba),
    TEST (repacking), TEST (scaling), TEST (simple_ratios), TEST (large_pictures), TEST (geometry),
    TEST (light), TEST (mosaics), TEST (tensors) };

  use_kernels ("specialized");
  return run_tests (tests, G_N_ELEMENTS (tests), argc, argv);
}
