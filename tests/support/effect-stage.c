/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs pictures through cudaprocess in a harness, and compares them with what a model gives. */
#include "support/effect-stage.h"

#include <math.h>

Picture *
picture_new (int width, int height)
{
  Picture *picture = g_malloc0 (sizeof (Picture) + sizeof (Color) * width * height);

  picture->width = width;
  picture->height = height;
  return picture;
}

Picture *
picture_new_random (int width, int height, guint seed)
{
  Picture *picture = picture_new (width, height);
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  for (int i = 0; i < 4 * width * height; i++)
    picture->pixels[i / 4].c[i % 4] = g_rand_int_range (random, 0, 256) / 255.0;
  return picture;
}

Color
picture_at (const Picture *picture, int x, int y)
{
  return picture->pixels[CLAMP (y, 0, picture->height - 1) * picture->width +
      CLAMP (x, 0, picture->width - 1)];
}

Picture *
picture_apply (const Picture *in, Model model, const double *params)
{
  Picture *out = picture_new (in->width, in->height);

  for (int i = 0; i < in->width * in->height; i++)
    out->pixels[i] = model (in, i % in->width, i / in->width, params);
  return out;
}

void
assert_color (const Picture *picture, int x, int y, Color expected)
{
  for (int c = 0; c < 4; c++)
    fail_unless (fabs (picture_at (picture, x, y).c[c] - expected.c[c]) < 1e-4,
        "channel %d at (%d, %d) is %f", c, x, y, picture_at (picture, x, y).c[c]);
}

void
assert_pictures_close (const Picture *got, const Picture *expected, double tolerance)
{
  fail_unless (got->width == expected->width && got->height == expected->height);
  for (int i = 0; i < 4 * got->width * got->height; i++) {
    double is = got->pixels[i / 4].c[i % 4],
           should = CLAMP (expected->pixels[i / 4].c[i % 4], 0, 1);
    if (!(fabs (is - should) * 65535 <= tolerance))
      ck_abort_msg ("channel %d at (%d, %d) is %.6f, not %.6f", i % 4, i / 4 % got->width,
          i / 4 / got->width, is, should);
  }
}

static Stage *
stage_new_valist (const char *description, const char *first_property, va_list properties)
{
  Stage *stage = g_new0 (Stage, 1);
  g_autoptr (GError) error = NULL;

  on_emulator (); /* skips if there is no driver at all */
  g_autoptr (GstElement) bin =
      gst_object_ref_sink (gst_parse_bin_from_description (description, TRUE, &error));
  assert_ok (!error);
  stage->bus = gst_bus_new ();
  gst_element_set_bus (bin, stage->bus);
  stage->process = gst_bin_get_by_name (GST_BIN (bin), "process");
  gst_child_proxy_set_valist (GST_CHILD_PROXY (stage->process), first_property, properties);

  if (gst_element_set_state (bin, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    ck_abort_msg ("%.2000s", stage_pop_complaint (stage, GST_MESSAGE_ERROR));
  stage->harness = gst_harness_new_with_element (bin, "sink", "src");
  return stage;
}

Stage *
stage_new (const char *first_property, ...)
{
  va_list properties;

  va_start (properties, first_property);
  Stage *stage = stage_new_valist (
      "cudapipeupload ! cudaprocess name=process ! cudapipedownload", first_property, properties);
  va_end (properties);
  return stage;
}

Stage *
stage_new_around (const char *description, const char *first_property, ...)
{
  va_list properties;

  va_start (properties, first_property);
  Stage *stage = stage_new_valist (description, first_property, properties);
  va_end (properties);
  return stage;
}

void
stage_free (Stage *stage)
{
  gst_bus_set_flushing (stage->bus, TRUE);
  gst_harness_teardown (stage->harness);
  gst_object_unref (stage->process);
  gst_object_unref (stage->bus);
  g_free (stage);
}

void
stage_set_caps (Stage *stage, GstVideoFormat in, GstVideoFormat out, int width, int height)
{
  gst_video_info_set_format (&stage->in, in, width, height);
  gst_video_info_set_format (&stage->out, out, width, height);
  gst_harness_set_caps (
      stage->harness, gst_video_info_to_caps (&stage->in), gst_video_info_to_caps (&stage->out));
}

GstBuffer *
stage_pack (Stage *stage, const Picture *picture)
{
  GstVideoFormat format = GST_VIDEO_FORMAT_RGBA64_LE;

  if (stage->in.width != picture->width || stage->in.height != picture->height)
    stage_set_caps (stage, format, format, picture->width, picture->height);

  guint8 *data = g_malloc (stage->in.size);
  for (int i = 0; i < 4 * picture->width * picture->height; i++) {
    double value = CLAMP (picture->pixels[i / 4].c[i % 4], 0, 1);
    if (GST_VIDEO_INFO_FORMAT (&stage->in) == format)
      GST_WRITE_UINT16_LE (data + 2 * i, lround (value * 65535));
    else
      data[i] = lround (value * 255);
  }
  return gst_buffer_new_wrapped (data, stage->in.size);
}

Picture *
stage_unpack (Stage *stage, GstBuffer *buffer)
{
  Picture *picture = picture_new (stage->out.width, stage->out.height);
  gboolean deep = GST_VIDEO_INFO_FORMAT (&stage->out) == GST_VIDEO_FORMAT_RGBA64_LE;
  GstVideoFrame frame;

  fail_unless (gst_video_frame_map (&frame, &stage->out, buffer, GST_MAP_READ));
  for (int y = 0; y < picture->height; y++) {
    const guint8 *row = (guint8 *) frame.data[0] + y * frame.info.stride[0];
    for (int i = 0; i < 4 * picture->width; i++)
      picture->pixels[y * picture->width + i / 4].c[i % 4] =
          deep ? GST_READ_UINT16_LE (row + 2 * i) / 65535.0 : row[i] / 255.0;
  }
  gst_video_frame_unmap (&frame);
  return picture;
}

GstBuffer *
stage_run_buffer (Stage *stage, GstBuffer *buffer)
{
  buffer = gst_buffer_make_writable (buffer);
  GST_BUFFER_PTS (buffer) = stage->n_pushed++ * STAGE_FRAME_DURATION;
  GST_BUFFER_DURATION (buffer) = STAGE_FRAME_DURATION;
  GstClockTime time = GST_BUFFER_PTS (buffer);

  if (gst_harness_push (stage->harness, buffer) != GST_FLOW_OK)
    ck_abort_msg ("%.2000s", stage_pop_complaint (stage, GST_MESSAGE_ERROR));
  GstBuffer *out = gst_harness_pull (stage->harness);
  if (!out)
    ck_abort_msg ("no frame came: %.2000s", stage_pop_complaint (stage, GST_MESSAGE_ERROR));
  assert_equals_uint64 (GST_BUFFER_PTS (out), time);
  return out;
}

Picture *
stage_run (Stage *stage, const Picture *picture)
{
  g_autoptr (GstBuffer) out = stage_run_buffer (stage, stage_pack (stage, picture));
  return stage_unpack (stage, out);
}

void
stage_assert_gives (
    Stage *stage, const Picture *in, Model model, const double *params, double tolerance)
{
  Picture *got = stage_run (stage, in), *expected = picture_apply (in, model, params);

  assert_pictures_close (got, expected, tolerance);
  g_free (got);
  g_free (expected);
}

guint64
stage_launches (Stage *stage)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 launches;

  g_object_get (stage->process, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, "launches", &launches));
  return launches;
}

char *
stage_pop_complaint (Stage *stage, GstMessageType type)
{
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (stage->bus, type);
  g_autoptr (GError) error = NULL;

  if (!message)
    return NULL;
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  else
    gst_message_parse_warning (message, &error, NULL);
  return g_strdup (error->message);
}
