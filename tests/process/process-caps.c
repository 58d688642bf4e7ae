/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Negotiation, with no element and no GPU. */
#include "elements/process/caps.h"
#include "render/graphics/overlays.h"
#include "support/suite.h"

#include <gst/base/base.h>
#include <gst/video/video.h>

#define RAW "video/x-raw(memory:CUDAMemory)"
#define BAYER "video/x-bayer(memory:CUDAMemory)"
#define TENSORS "other/tensors(memory:CUDAMemory)"
#define HD RAW ",width=1920,height=1080,framerate=30/1"
#define SD RAW ",width=640,height=480,framerate=30/1"
#define HDR \
  HD ",format=P010_10LE,colorimetry=bt2100-pq,content-light-level=(string)1000:400," \
     "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50"

static const CudapipeFixation plain = { .tone_map = TRUE };

static GstCaps *
negotiate (const char *input, const char *downstream, const CudapipeFixation *how)
{
  g_autoptr (GstCaps) in = gst_caps_from_string (input);
  g_autoptr (GstCaps) filter = gst_caps_from_string (downstream);
  GstCaps *candidates =
      cudapipe_process_transform_caps (GST_PAD_SINK, in, filter, how->deinterlace);
  GstCaps *out = cudapipe_process_fixate_caps (in, candidates, how);

  if (!gst_caps_is_empty (out)) {
    fail_unless (gst_caps_is_fixed (out));
    fail_unless (
        gst_caps_is_subset (out, filter), "%s is not in %s", gst_caps_to_string (out), downstream);
  }
  return out;
}

static void
expect_with (
    const CudapipeFixation *how, const char *input, const char *downstream, const char *fields)
{
  g_autoptr (GstCaps) out = negotiate (input, downstream, how);
  g_autoptr (GstCaps) expected = gst_caps_from_string (fields);

  fail_unless (!gst_caps_is_empty (out) && gst_caps_is_subset (out, expected),
      "%s into %s gave %s, not %s", input, downstream, gst_caps_to_string (out), fields);
}

static void
expect (const char *input, const char *downstream, const char *fields)
{
  expect_with (&plain, input, downstream, fields);
}

static gboolean
has_field (const char *input, const char *downstream, const char *field)
{
  g_autoptr (GstCaps) out = negotiate (input, downstream, &plain);

  return gst_structure_has_field (gst_caps_get_structure (out, 0), field);
}

static void
unchanged_caps_come_out_equal (void)
{
  const char *inputs[] = { HD ",format=NV12", SD ",format=RGBA", SD ",format=GRAY8", HDR,
    SD ",format=I420,colorimetry=2:3:5:1,chroma-site=dv,pixel-aspect-ratio=16/11",
    HD ",format=YUY2,interlace-mode=interleaved,field-order=top-field-first,views=1,own=5" };
  const char *downstreams[] = { RAW, TENSORS ";" RAW, RAW ",width=16;" RAW ",format=Y444;" RAW };

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    for (guint d = 0; d < G_N_ELEMENTS (downstreams); d++) {
      g_autoptr (GstCaps) in = gst_caps_from_string (inputs[i]);
      g_autoptr (GstCaps) out = negotiate (inputs[i], downstreams[d], &plain);

      fail_unless (gst_caps_is_equal (in, out), "%s gave %s", inputs[i], gst_caps_to_string (out));
    }
  }
}

static void
expect_upstream (const char *downstream, const char *upstream)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (downstream);
  g_autoptr (GstCaps) expected = cudapipe_caps_offer_overlays (gst_caps_from_string (upstream));
  g_autoptr (GstCaps) result =
      cudapipe_process_transform_caps (GST_PAD_SRC, caps, NULL, CUDAPIPE_DEINTERLACE_NEVER);

  fail_unless (gst_caps_is_equal (result, expected), "got %s", gst_caps_to_string (result));
}

static void
upstream_is_free_but_for_rate_and_interlacing (void)
{
  expect_upstream (HDR ",interlace-mode=mixed,pixel-aspect-ratio=1/1,chroma-site=jpeg",
      RAW ",framerate=30/1,interlace-mode=mixed;" BAYER ",framerate=30/1,interlace-mode=mixed");
  expect_upstream (TENSORS ",format=static,num_tensors=1,types=uint8,framerate=5/1",
      RAW ",framerate=5/1;" BAYER ",framerate=5/1");
}

static void
other_features_are_not_converted (void)
{
  const char *caps =
      "video/x-raw(memory:CUDAMemory,meta:Other),format=NV12,width=64,height=48,framerate=1/1";

  expect_upstream (caps, caps);
  expect (caps, "video/x-raw(ANY)", caps);
}

static void
overlays_are_used_up (void)
{
  expect ("video/x-raw(memory:CUDAMemory,meta:GstVideoOverlayComposition),"
          "format=NV12,width=64,height=48,framerate=1/1",
      "video/x-raw(ANY)", RAW ",format=NV12,width=64,height=48");
}

static void
rate_and_interlacing_are_kept (void)
{
  const char *refused[][2] = {
    { SD ",format=NV12", RAW ",framerate=25/1" },
    { SD ",format=NV12", TENSORS ",framerate=25/1" },
    { SD ",format=NV12", RAW ",interlace-mode=interleaved" },
    { SD ",format=NV12", RAW ",framerate=60/1" },
    { SD ",format=NV12,interlace-mode=mixed", RAW ",interlace-mode=mixed,framerate=60/1" },
    { SD ",format=NV12,interlace-mode=mixed", RAW ",framerate=90/1" },
    { SD ",format=NV12", RAW ",format=RGB8P" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (refused); i++) {
    g_autoptr (GstCaps) out = negotiate (refused[i][0], refused[i][1], &plain);
    fail_unless (gst_caps_is_empty (out), "got %s", gst_caps_to_string (out));
  }
  expect (SD ",format=NV12", RAW ",interlace-mode={mixed,progressive},format=RGB",
      RAW ",interlace-mode=progressive,framerate=30/1");
}

#define INTERLACED SD ",format=NV12,interlace-mode=interleaved,field-order=top-field-first"
#define PROGRESSIVE RAW ",interlace-mode=progressive"

static void
fields_go_only_where_they_must (void)
{
  const CudapipeFixation turned = { .transposed = TRUE },
                         always = { .deinterlace = CUDAPIPE_DEINTERLACE_ALWAYS },
                         never = { .deinterlace = CUDAPIPE_DEINTERLACE_NEVER };
  g_autoptr (GstCaps) refused = negotiate (INTERLACED, PROGRESSIVE, &never);

  expect (INTERLACED, PROGRESSIVE ";" RAW ",format=RGB", RAW ",interlace-mode=interleaved");
  expect (INTERLACED, PROGRESSIVE ",framerate=60/1;" PROGRESSIVE, PROGRESSIVE ",framerate=30/1");
  expect (INTERLACED, RAW ",framerate=[50/1,100/1]", PROGRESSIVE ",framerate=60/1");
  expect (INTERLACED, TENSORS ",framerate=60/1", TENSORS ",framerate=60/1");
  fail_if (has_field (INTERLACED, PROGRESSIVE, "field-order"));
  expect_with (&turned, INTERLACED, RAW, PROGRESSIVE ",framerate=30/1");
  expect_with (&always, INTERLACED, RAW, PROGRESSIVE ",framerate=30/1");
  expect_with (&always, SD ",format=NV12", RAW ",framerate=60/1", PROGRESSIVE);
  fail_unless (gst_caps_is_empty (refused));
}

static gboolean
may_come_from (const char *downstream, const char *upstream)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (downstream);
  g_autoptr (GstCaps) filter = gst_caps_from_string (upstream);
  g_autoptr (GstCaps) result =
      cudapipe_process_transform_caps (GST_PAD_SRC, caps, filter, CUDAPIPE_DEINTERLACE_AUTO);

  return !gst_caps_is_empty (result);
}

/* Otherwise a videorate upstream would call its frames interlaced, rather than double them. */
static void
only_interlaced_input_may_have_half_the_rate (void)
{
  fail_unless (may_come_from (RAW ",framerate=60/1", INTERLACED));
  fail_unless (may_come_from (RAW ",framerate={50/1,[59/1,61/1]}", INTERLACED));
  fail_if (may_come_from (RAW ",framerate=60/1", SD ",format=NV12"));
  fail_if (may_come_from (RAW ",framerate=60/1", SD ",interlace-mode=progressive"));
  /* A videoscale after the videorate leaves the size open. */
  fail_if (may_come_from (
      RAW ",framerate=60/1", RAW ",framerate=30/1;" RAW ",framerate=[1/1,59/1],width=[1,99]"));
  fail_unless (may_come_from (RAW ",framerate=60/1", RAW ",framerate=[1/1,59/1],width=[1,99]"));
}

static void
the_format_loses_least (void)
{
  const char *cases[][3] = {
    { "NV12", "{RGBA,Y444,I420,GRAY8}", "I420" },
    { "NV12", "{RGBA,P010_10LE,Y444}", "P010_10LE" },
    { "NV12", "{GRAY8,RGBA,RGB}", "RGB" },
    { "YUY2", "{I420,Y41B,BGRx}", "BGRx" },
    { "RGBA", "{RGB,RGB10A2_LE,AYUV}", "AYUV" },
    { "RGB", "{ARGB64,Y444,BGR}", "BGR" },
    { "P016_LE", "{NV12,P010_10LE,I420_12LE}", "I420_12LE" },
    { "P010_10LE", "{NV12,RGB10A2_LE}", "RGB10A2_LE" },
    { "GRAY16_BE", "{GRAY8,ARGB64,GRAY16_LE}", "GRAY16_LE" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *input = g_strconcat (SD ",format=", cases[i][0], NULL);
    g_autofree char *downstream = g_strconcat (RAW ",format=", cases[i][1], NULL);
    g_autofree char *expected = g_strconcat (SD ",format=", cases[i][2], NULL);

    expect (input, downstream, expected);
  }
  expect (SD ",format=NV12", RAW ",format=GRAY8,width=8;" RAW ",format=I420,width=16",
      RAW ",format=I420,width=16");
}

static void
bayer_becomes_rgb_of_its_depth (void)
{
  expect (BAYER ",format=rggb,width=8,height=6,framerate=1/1", RAW,
      RAW ",format=RGBx,width=8,height=6,framerate=1/1,colorimetry=sRGB");
  expect (BAYER ",format=bggr12le,width=8,height=6,framerate=1/1", RAW, RAW ",format=GBR_12LE");
}

static GstVideoInfo
videoscale_choice (GstElement *videoscale, const char *input, const char *fields)
{
  GstBaseTransformClass *class = GST_BASE_TRANSFORM_GET_CLASS (videoscale);
  GstBaseTransform *transform = GST_BASE_TRANSFORM (videoscale);
  g_autofree char *downstream = g_strconcat ("video/x-raw,", fields, NULL);
  g_autoptr (GstCaps) in = gst_caps_from_string (input);
  g_autoptr (GstCaps) filter = gst_caps_from_string (downstream);
  GstVideoInfo info;

  gst_caps_set_features (in, 0, NULL);
  GstCaps *candidates = class->transform_caps (transform, GST_PAD_SINK, in, filter);
  g_autoptr (GstCaps) out = class->fixate_caps (transform, GST_PAD_SINK, in, candidates);
  fail_unless (gst_video_info_from_caps (&info, out));
  return info;
}

static void
shapes_agree_with_videoscale (void)
{
  const char *inputs[] = { HD ",format=NV12", SD ",format=NV12,pixel-aspect-ratio=1/1",
    RAW ",format=NV12,width=720,height=576,framerate=25/1,pixel-aspect-ratio=64/45" };
  const char *wishes[] = { "width=640,height=640", "width=640,height=640,pixel-aspect-ratio=1/1",
    "width=320", "height=360", "width=320,pixel-aspect-ratio=1/1",
    "height=360,pixel-aspect-ratio=1/1", "pixel-aspect-ratio=1/1", "width=[1,400],height=[1,400]",
    "width=[1,400],height=[1,400],pixel-aspect-ratio=1/1",
    "width={320,1280},pixel-aspect-ratio=1/1", "height=[2160,4320],pixel-aspect-ratio=1/1",
    "height=288,pixel-aspect-ratio={1/1,16/11}",
    "width=100,height=100,pixel-aspect-ratio=[1/2,5/4]" };

  require_element ("videoscale");
  g_autoptr (GstElement) videoscale = gst_element_factory_make ("videoscale", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
    for (guint w = 0; w < G_N_ELEMENTS (wishes); w++) {
      g_autofree char *downstream = g_strconcat (RAW ",", wishes[w], NULL);
      g_autoptr (GstCaps) out = negotiate (inputs[i], downstream, &plain);
      GstVideoInfo theirs = videoscale_choice (videoscale, inputs[i], wishes[w]), ours;

      fail_unless (gst_video_info_from_caps (&ours, out));
      fail_unless (ours.width == theirs.width && ours.height == theirs.height &&
              ours.par_n == theirs.par_n && ours.par_d == theirs.par_d,
          "%s into %s gave %s, not %dx%d at %d/%d", inputs[i], wishes[w], gst_caps_to_string (out),
          theirs.width, theirs.height, theirs.par_n, theirs.par_d);
    }
  }
}

static void
the_shape_is_that_of_the_cropped_and_turned_picture (void)
{
  const CudapipeFixation crop = { 10, 30, 100, 80 }, turn = { 10, 30, 100, 80, .transposed = TRUE };
  const CudapipeFixation too_much = { G_MAXINT, G_MAXINT, 0, 0 };

  expect_with (&crop, SD ",format=NV12", RAW, RAW ",width=600,height=300");
  expect_with (&crop, SD ",format=NV12", RAW ",width=100,pixel-aspect-ratio=1/1", RAW ",height=50");
  expect_with (&turn, SD ",format=NV12,pixel-aspect-ratio=4/3", RAW,
      RAW ",width=300,height=600,pixel-aspect-ratio=3/4");
  expect (HD ",format=NV12", RAW ",pixel-aspect-ratio=2/1", RAW ",width=960,height=1080");
  expect_with (&too_much, SD ",format=NV12", RAW, RAW ",width=1,height=480");
}

static void
extreme_shapes_do_not_overflow (void)
{
  const char *wide =
      RAW ",format=GRAY8,width=32767,height=1,framerate=1/1,pixel-aspect-ratio=2147483647/3";

  expect (wide, RAW ",width=[1,32768],pixel-aspect-ratio=1/1", RAW ",width=32768,height=1");
  expect (wide, RAW ",width=1,height=32768", RAW ",pixel-aspect-ratio=[1000000/1,2147483647/1]");
}

static void
open_colorimetry_tells_the_truth (void)
{
  expect (HD ",format=NV12", SD, RAW ",colorimetry=bt709,chroma-site=mpeg2");
  expect (SD ",format=NV12", HD ",format=YUY2", RAW ",colorimetry=bt601,chroma-site=jpeg");
  expect (SD ",format=NV12,colorimetry=1:3:5:1,chroma-site=dv", RAW ",format=Y42B",
      RAW ",colorimetry=1:3:5:1,chroma-site=dv");
  expect (SD ",format=NV12,chroma-site=mpeg2", RAW ",format=I420", RAW ",chroma-site=mpeg2");
  expect (HD ",format=NV12,colorimetry=bt709", SD, RAW ",chroma-site=mpeg2");
  expect (HD ",format=NV12", RAW ",format=RGBA", RAW ",colorimetry=1:1:5:1");
  expect (HD ",format=NV12", RAW ",format=GRAY8", RAW ",colorimetry=1:3:5:1");
  expect (HD ",format=RGB", RAW ",format=GRAY8", RAW ",colorimetry=1:4:7:1");
  expect (HD ",format=RGB", RAW ",format=NV12", RAW ",colorimetry=2:3:7:1,chroma-site=mpeg2");
  expect (HD ",format=RGB", SD ",format=NV12", RAW ",colorimetry=2:4:7:1,chroma-site=jpeg");
  expect (SD ",format=RGB10A2_LE,colorimetry=1:1:14:7", RAW ",format=P010_10LE",
      RAW ",colorimetry=bt2100-pq");
  fail_if (has_field (SD ",format=NV12,chroma-site=jpeg", RAW ",format=RGB", "chroma-site"));
}

static void
the_nearest_offered_colorimetry_wins (void)
{
  const CudapipeFixation gamma = { .remap_gamma = TRUE }, primaries = { .convert_primaries = TRUE };
  const char *either = RAW ",colorimetry={2:3:7:1,2:3:5:7}";

  expect (HD ",format=NV12", RAW ",colorimetry={bt601,bt709},chroma-site={jpeg,mpeg2}",
      RAW ",colorimetry=bt709,chroma-site=mpeg2");
  expect (HD ",format=NV12", RAW ",format=RGB,colorimetry={bt709,sRGB}", RAW ",colorimetry=sRGB");
  expect_with (&gamma, HD ",format=NV12", either, RAW ",colorimetry=2:3:7:1");
  expect_with (&primaries, HD ",format=NV12", either, RAW ",colorimetry=2:3:5:7");
}

static void
hdr_metadata_stays_with_the_transfer (void)
{
  const char *fields[] = { "mastering-display-info", "content-light-level" };

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    fail_unless (has_field (HDR, SD ",format=RGB10A2_LE", fields[i]));
    fail_if (has_field (HDR, RAW ",colorimetry=bt709", fields[i]));
    fail_if (has_field (HDR, RAW ",colorimetry=bt2100-hlg", fields[i]));
    fail_if (has_field (HDR, TENSORS, fields[i]));
  }
}

static void
tensors_default_to_the_picture (void)
{
  const CudapipeFixation turn = { .crop_left = 40, .transposed = TRUE };

  expect (SD ",format=NV12", TENSORS ",types={uint8,float32}",
      TENSORS ",format=static,num_tensors=1,types=float32,dimensions=640:480:3:1,framerate=30/1");
  expect_with (&turn, SD ",format=NV12", TENSORS, TENSORS ",types=float32,dimensions=480:600:3:1");
  expect (SD ",format=NV12,pixel-aspect-ratio=2/1", TENSORS, TENSORS ",dimensions=1280:480:3:1");
  expect (RAW ",format=RGB,width=3,height=5", TENSORS, TENSORS ",dimensions=3:3:5:1");
  expect (SD ",format=NV12", TENSORS ",types=uint8,dimensions=3:224:224",
      TENSORS ",types=uint8,dimensions=3:224:224");
  expect (SD ",format=NV12", TENSORS ";" RAW ",format=GRAY8", RAW ",format=GRAY8");
}

TEST_MAIN (TEST (unchanged_caps_come_out_equal),
    TEST (upstream_is_free_but_for_rate_and_interlacing), TEST (other_features_are_not_converted),
    TEST (overlays_are_used_up), TEST (fields_go_only_where_they_must),
    TEST (only_interlaced_input_may_have_half_the_rate), TEST (rate_and_interlacing_are_kept),
    TEST (the_format_loses_least), TEST (bayer_becomes_rgb_of_its_depth),
    TEST (shapes_agree_with_videoscale), TEST (the_shape_is_that_of_the_cropped_and_turned_picture),
    TEST (extreme_shapes_do_not_overflow), TEST (open_colorimetry_tells_the_truth),
    TEST (the_nearest_offered_colorimetry_wins), TEST (hdr_metadata_stays_with_the_transfer),
    TEST (tensors_default_to_the_picture))
