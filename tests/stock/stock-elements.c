/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our elements beside those of the stock nvcodec plugin, and after other people's producers. */
#include "support/samples.h"

#include <gst/base/gstbasetransform.h>

#define CLIP "filesrc location=\"" SOURCE_DIR "/tests/clips/bars.h264\" ! h264parse"
#define ON_GPU "video/x-raw(memory:CUDAMemory)"
#define TO_SINK "video/x-raw ! " TO_SAMPLES

typedef struct {
  const char *upload, *download, *library;
} Maker;

/* The plugin that is loaded last has the short names. */
static const Maker makers[] = {
  { "cudapipeupload", "cudapipedownload", "libcudapipe" },
  { "cudaupload", "cudadownload", "libgstnvcodec" },
};

static void
load_plugins (const char *first, const char *last)
{
  audit_at_exit ();
  g_autoptr (GstPlugin) one = gst_plugin_load_by_name (first);
  g_autoptr (GstPlugin) other = gst_plugin_load_by_name (last);

  if (!one || !other || !g_type_from_name ("GstCudaUpload"))
    skip_test ("needs the stock nvcodec plugin");
}

/* A factory can be taken over, so this goes by where the element's code is. */
static void
assert_made_by (Playback *playback, const char *name, const char *library)
{
  Dl_info code;

  fail_unless (dladdr (GST_ELEMENT_GET_CLASS (child_named (playback, name))->set_context, &code));
  if (strstr (code.dli_fname, "libgstreamer"))
    fail_unless (dladdr (G_OBJECT_GET_CLASS (child_named (playback, name))->finalize, &code));
  g_autofree char *file = g_path_get_basename (code.dli_fname);
  assert_contains (file, library);
}

static void
the_short_names_are_ours_when_we_load_last (void)
{
  load_plugins ("nvcodec", "cudapipe");
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=9 ! cudaupload name=up ! cudadownload name=down ! numberedsink");

  assert_made_by (playback, "up", "libcudapipe");
  assert_made_by (playback, "down", "libcudapipe");
  playback_finish (playback);
  assert_equals_uint64 (stat_of_child (playback, "down", "bytes"), 9 * 4608);
}

static void
check_mix (const Maker *up, const Maker *down, const char *frame, const char *between)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=30 ! video/x-raw,%s ! %s name=up ! " ON_GPU
                    " ! %s ! %s name=down ! numberedsink name=sink hold=3",
          frame, up->upload, between, down->download);

  assert_made_by (playback, "up", up->library);
  assert_made_by (playback, "down", down->library);
  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 30);
  if (down == &makers[0])
    assert_equals_uint64 (stat_of_child (playback, "down", "slow-frames"), 0);
}

static void
every_mix_of_upload_and_download_gives_the_same_bytes (void)
{
  static const char *const frames[] = { "format=NV12,width=320,height=180",
    "format=I420,width=322,height=182", "format=RGBA,width=67,height=35" };

  load_plugins ("cudapipe", "nvcodec");
  shared_context ();
  for (guint mix = 0; mix < 4; mix++) {
    for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
      check_mix (&makers[mix / 2], &makers[mix % 2], frames[i], i % 2 ? "queue" : "identity");
  }
}

static void
the_two_kinds_can_alternate (void)
{
  load_plugins ("cudapipe", "nvcodec");
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=30 ! cudapipeupload ! cudadownload ! video/x-raw ! cudapipeupload ! "
      "cudaupload ! cudapipedownload ! video/x-raw ! cudaupload ! " ON_GPU " ! cudapipeupload ! "
      "cudapipedownload ! numberedsink name=sink");

  playback_finish (playback);
  assert_equals_uint64 (frames_checked (playback, "sink"), 30);
}

static GstCaps *
caps_across (GstElement *element, GstPadDirection direction, const char *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  return GST_BASE_TRANSFORM_GET_CLASS (element)->transform_caps (
      GST_BASE_TRANSFORM (element), direction, caps, NULL);
}

static void
transfers_change_no_caps_feature_but_the_memory (void)
{
  static const char on_host[] = "video/x-raw(format:Interlaced)";
  static const char on_gpu[] = "video/x-raw(memory:CUDAMemory, format:Interlaced)";
  g_autoptr (GstElement) up = gst_element_factory_make ("cudapipeupload", NULL);
  g_autoptr (GstElement) down = gst_element_factory_make ("cudapipedownload", NULL);
  g_autoptr (GstCaps) uploaded = caps_across (up, GST_PAD_SINK, on_host);
  g_autoptr (GstCaps) downloaded = caps_across (down, GST_PAD_SINK, on_gpu);
  g_autoptr (GstCaps) host = gst_caps_from_string (on_host), gpu = gst_caps_from_string (on_gpu);
  g_autoptr (GstCaps) frames = gst_caps_from_string ("video/x-raw; " ON_GPU);

  fail_unless (gst_caps_is_subset (gpu, uploaded) && gst_caps_is_subset (host, downloaded));
  fail_if (
      gst_caps_can_intersect (uploaded, frames) || gst_caps_can_intersect (downloaded, frames));
}

static char *
play_for_checksums (Playback *playback)
{
  g_autoptr (GPtrArray) frames = play_for_samples (playback);
  GString *lines = g_string_new (NULL);

  for (guint i = 0; i < frames->len; i++) {
    g_autofree char *sum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, frames->pdata[i]);
    g_string_append_printf (lines, "%s\n", sum);
  }
  return g_string_free (lines, FALSE);
}

static void
assert_plays_the_clip (Playback *playback)
{
  g_autofree char *expected = NULL, *got = play_for_checksums (playback);

  fail_unless (g_file_get_contents (SOURCE_DIR "/tests/clips/bars.md5", &expected, NULL, NULL));
  assert_equals_string (got, expected);
}

static void
assert_wrote_into_our_pool (Playback *playback)
{
  assert_equals_uint64 (stat_of_child (playback, "up", "frames"), 12);
  assert_equals_uint64 (stat_of_child (playback, "up", "slow-frames"), 0);
  assert_counted (ledger_calls ("cuMemHostRegister") == 0 && COUNT (BYTES_PAGEABLE) == 0);
}

static GstPadProbeReturn
assert_not_a_copy (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (info->data);

  fail_unless (meta && meta->alignment.padding_bottom > 0, "the decoder copied its frame out");
  return GST_PAD_PROBE_OK;
}

static void
avdec_h264_decodes_into_the_pinned_pool (void)
{
  require_element ("avdec_h264");
  g_autoptr (Playback) playback = playback_new (CLIP " ! avdec_h264 ! " UP_AND_DOWN " ! " TO_SINK);

  gst_pad_add_probe (pad_of_child (playback, "up", "sink"), GST_PAD_PROBE_TYPE_BUFFER,
      assert_not_a_copy, NULL, NULL);
  assert_plays_the_clip (playback);
  assert_wrote_into_our_pool (playback);
}

#define MOVING_BARS \
  "videotestsrc num-buffers=12 horizontal-speed=5 pattern=smpte75 ! " \
  "video/x-raw,format=NV12,width=322,height=182"

static void
videotestsrc_draws_into_the_pinned_pool (void)
{
  g_autoptr (Playback) direct = playback_new (MOVING_BARS " ! identity ! " TO_SINK);
  g_autoptr (Playback) playback = playback_new (MOVING_BARS " ! " UP_AND_DOWN " ! " TO_SINK);
  g_autofree char *expected = play_for_checksums (direct), *got = play_for_checksums (playback);

  assert_equals_string (got, expected);
  assert_wrote_into_our_pool (playback);
}

static void
nvh264dec_feeds_every_mix (void)
{
  require_gpu ();
  load_plugins ("cudapipe", "nvcodec");
  require_element ("nvh264dec");
  shared_context ();
  for (guint mix = 0; mix < 8; mix++) {
    const Maker *up = &makers[mix / 2 % 2], *down = &makers[mix % 2];
    g_autoptr (Playback) playback =
        playback_new (CLIP " ! nvh264dec ! %s ! %s name=up ! " ON_GPU " ! %s name=down ! " TO_SINK,
            mix < 4 ? ON_GPU : "video/x-raw", up->upload, down->download);

    assert_made_by (playback, "up", up->library);
    assert_made_by (playback, "down", down->library);
    assert_plays_the_clip (playback);
    if (mix < 4 && up == &makers[0])
      assert_equals_uint64 (stat_of_child (playback, "up", "bytes"), 0);
  }
}

static char *
convert_between (const Maker *up, const Maker *down, const char *from, const char *to)
{
  g_autoptr (Playback) playback = playback_new (
      "numberedsrc num-buffers=40 ! video/x-raw,%s ! %s name=up ! cudaconvertscale ! " ON_GPU
      ",%s ! %s name=down ! " TO_SINK,
      from, up->upload, to, down->download);

  assert_made_by (playback, "up", up->library);
  assert_made_by (playback, "down", down->library);
  return play_for_checksums (playback);
}

static void
cudaconvertscale_works_between_every_mix (void)
{
  static const char *const conversions[][2] = {
    { "format=NV12,width=640,height=360", "format=RGBA,width=320,height=180" },
    { "format=I420,width=322,height=182", "format=NV12,width=400,height=224" },
  };

  require_gpu ();
  load_plugins ("cudapipe", "nvcodec");
  require_element ("cudaconvertscale");
  shared_context ();
  for (guint i = 0; i < G_N_ELEMENTS (conversions); i++) {
    const char *from = conversions[i][0], *to = conversions[i][1];
    g_autofree char *all_stock = convert_between (&makers[1], &makers[1], from, to);

    for (guint mix = 0; mix < 3; mix++) {
      g_autofree char *got = convert_between (&makers[mix / 2], &makers[mix % 2], from, to);
      fail_unless (g_str_equal (got, all_stock), "mix %u differs for %s", mix, from);
    }
  }
}

TEST_MAIN (TEST (the_short_names_are_ours_when_we_load_last),
    TEST (every_mix_of_upload_and_download_gives_the_same_bytes),
    TEST (transfers_change_no_caps_feature_but_the_memory), TEST (the_two_kinds_can_alternate),
    TEST (avdec_h264_decodes_into_the_pinned_pool), TEST (videotestsrc_draws_into_the_pinned_pool),
    TEST (nvh264dec_feeds_every_mix), TEST (cudaconvertscale_works_between_every_mix))
