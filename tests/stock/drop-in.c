/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our elements in the places of the stock ones. */
#include "support/samples.h"

#include <gst/cuda/gstcudamemory.h>

#define CLIP "filesrc location=\"" SOURCE_DIR "/tests/clips/bars.h264\""
#define ON_GPU "video/x-raw(memory:CUDAMemory)"
#define BARS \
  "videotestsrc num-buffers=12 horizontal-speed=5 pattern=smpte75 ! " \
  "video/x-raw,format=BGRx,width=640,height=360 ! cudapipeupload ! cudaprocess name=process ! "
#define DOWN "cudapipedownload ! video/x-raw ! " TO_SAMPLES

/* The plugin that is loaded last has the short names. */
static void
require_stock (void)
{
  audit_at_exit ();
  g_autoptr (GstPlugin) ours = gst_plugin_load_by_name ("cudapipe");
  g_autoptr (GstPlugin) stock = gst_plugin_load_by_name ("nvcodec");

  if (!ours || !stock || !g_type_from_name ("GstCudaUpload"))
    skip_test ("needs the stock nvcodec plugin");
}

static void
assert_covers_pad (GstElement *ours, GstElement *stock, const char *pad)
{
  GstCaps *offered = GST_PAD_TEMPLATE_CAPS (gst_element_get_pad_template (ours, pad));
  g_autoptr (GstCaps) wanted =
      gst_caps_normalize (gst_pad_template_get_caps (gst_element_get_pad_template (stock, pad)));

  for (guint i = 0; i < gst_caps_get_size (wanted); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (wanted, i);
    const GstCapsFeatures *features = gst_caps_get_features (one, 0);

    if (!gst_caps_features_contains (features, "memory:NVMM") &&
        (HAVE_GL || !gst_caps_features_contains (features, "memory:GLMemory")))
      fail_unless (gst_caps_can_intersect (offered, one), "the %s pad of %s refuses %s", pad,
          GST_OBJECT_NAME (ours), gst_caps_to_string (one));
  }
}

static void
assert_covers_properties (GstElement *ours, GstElement *stock)
{
  guint count = 0;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (stock), &count);

  for (guint i = 0; i < count; i++) {
    GParamSpec *own = g_object_class_find_property (G_OBJECT_GET_CLASS (ours), specs[i]->name);

    fail_unless (own != NULL, "%s has no %s", GST_OBJECT_NAME (ours), specs[i]->name);
    fail_unless (own->value_type == specs[i]->value_type, "%s has another type", own->name);
    fail_unless (g_param_values_cmp (own, g_param_spec_get_default_value (own),
                     g_param_spec_get_default_value (specs[i])) == 0,
        "%s has another default", own->name);
  }
}

static void
assert_can_replace (const char *our_factory, const char *stock_factory)
{
  g_autoptr (GstElement) ours = gst_element_factory_make (our_factory, our_factory);
  g_autoptr (GstElement) stock = gst_element_factory_make (stock_factory, NULL);

  fail_unless (g_str_has_prefix (G_OBJECT_TYPE_NAME (stock), "GstCuda"));
  assert_covers_pad (ours, stock, "sink");
  assert_covers_pad (ours, stock, "src");
  assert_covers_properties (ours, stock);
}

static void
we_have_every_format_and_property_of_the_stock_pair (void)
{
  require_stock ();
  assert_can_replace ("cudapipeupload", "cudaupload");
  assert_can_replace ("cudapipedownload", "cudadownload");
}

static void
we_have_every_format_and_property_of_the_stock_converters (void)
{
  require_stock ();
  require_element ("cudaconvertscale");
  assert_can_replace ("cudaprocess", "cudaconvertscale");
  assert_can_replace ("cudaprocess", "cudaconvert");
  assert_can_replace ("cudaprocess", "cudascale");
}

/* Playing twice negotiates twice. */
static void
check_advice (const char *chain, const char *about)
{
  g_autoptr (Playback) playback =
      playback_new ("numberedsrc num-buffers=3 ! %s ! video/x-raw ! numberedsink", chain);
  GPtrArray *notices = collect_notices (playback, "process");

  playback_finish (playback);
  playback_set_state (playback, GST_STATE_READY);
  playback_finish (playback);
  assert_equals_int (notices->len, about != NULL);
  if (about) {
    assert_contains ((char *) notices->pdata[0], about);
    assert_contains ((char *) notices->pdata[0], "cudapipeupload and cudapipedownload");
  }
}

static void
cudaprocess_says_once_that_ours_are_faster (void)
{
  require_stock ();
  check_advice ("cudaupload ! " ON_GPU " ! queue ! cudaprocess name=process ! cudadownload",
      "stock cudaupload");
  check_advice (
      "cudapipeupload ! cudaprocess name=process ! queue name=q bin.( queue name=in ) q. ! in. "
      "in. ! cudadownload",
      "stock cudadownload");
  check_advice ("cudapipeupload ! cudaprocess name=process ! cudapipedownload", NULL);
}

static void
cudaprocess_says_nothing_of_stock_elements_that_only_pass_frames_on (void)
{
  require_stock ();
  check_advice ("cudapipeupload ! cudaupload ! cudaprocess name=process ! cudapipedownload", NULL);
  check_advice ("cudapipeupload ! cudaprocess name=process ! cudadownload ! " ON_GPU
                " ! cudapipedownload",
      NULL);
  check_advice ("cudaupload ! cudaprocess name=process ! cudapipedownload", "stock cudaupload");
}

static int n_host_maps;

/* Each allocator keeps its own functions in its qdata, and is watched for good. */
static gpointer
count_map (GstMemory *memory, gsize size, GstMapFlags flags)
{
  g_atomic_int_add (&n_host_maps, !(flags & GST_MAP_CUDA));
  return ((GstMemoryMapFunction) g_object_get_data (G_OBJECT (memory->allocator), "map")) (
      memory, size, flags);
}

static gpointer
count_full_map (GstMemory *memory, GstMapInfo *info, gsize size)
{
  g_atomic_int_add (&n_host_maps, !(info->flags & GST_MAP_CUDA));
  return ((GstMemoryMapFullFunction) g_object_get_data (G_OBJECT (memory->allocator), "map")) (
      memory, info, size);
}

static GstPadProbeReturn
watch_allocator (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstMemory *memory = gst_buffer_peek_memory (info->data, 0);
  GstAllocator *allocator = memory->allocator;

  fail_unless (gst_is_cuda_memory (memory), "a frame left the GPU");
  if (g_object_get_data (G_OBJECT (allocator), "map"))
    return GST_PAD_PROBE_OK;
  if (allocator->mem_map_full) {
    g_object_set_data (G_OBJECT (allocator), "map", allocator->mem_map_full);
    allocator->mem_map_full = count_full_map;
  } else {
    g_object_set_data (G_OBJECT (allocator), "map", allocator->mem_map);
    allocator->mem_map = count_map;
  }
  return GST_PAD_PROBE_OK;
}

/* Counts in n_host_maps each time that the CPU maps a frame that goes into or out of cudaprocess.
 */
static GPtrArray *
play_watched (const char *description)
{
  g_autoptr (Playback) playback = playback_new ("%s", description);

  for (int i = 0; i < 2; i++)
    gst_pad_add_probe (pad_of_child (playback, "process", i ? "src" : "sink"),
        GST_PAD_PROBE_TYPE_BUFFER, watch_allocator, NULL, NULL);
  GPtrArray *frames = play_for_samples (playback);
  assert_equals_uint64 (stat_of_child (playback, "process", "slow-frames"), 0);
  fail_unless (stat_of_child (playback, "process", "launches") >= frames->len);
  return frames;
}

static void
a_host_copy_would_be_noticed (void)
{
  g_autoptr (GPtrArray) through_download = play_watched (BARS ON_GPU ",format=RGBA ! " DOWN);
  assert_equals_int (n_host_maps, 0);
  g_autoptr (GPtrArray) mapped = play_watched (BARS ON_GPU ",format=RGBA ! " TO_SAMPLES);
  assert_equals_int (n_host_maps, 12);
  assert_similar_samples (mapped, through_download, 0);
}

/* Repacking is lossless, so the samples are still the decoder's. */
static void
check_after (const char *decoder)
{
  g_autofree char *description = g_strdup_printf (
      CLIP " ! %s ! cudaprocess name=process ! " ON_GPU ",format=NV21 ! " DOWN, decoder);
  g_autoptr (GPtrArray) frames = play_watched (description);
  g_autoptr (GString) sums = g_string_new (NULL);
  g_autofree char *expected = NULL;

  for (guint i = 0; i < frames->len; i++) {
    g_autofree char *sum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, frames->pdata[i]);
    g_string_append_printf (sums, "%s\n", sum);
  }
  fail_unless (g_file_get_contents (SOURCE_DIR "/tests/clips/bars.md5", &expected, NULL, NULL));
  assert_equals_string (sums->str, expected);
  assert_equals_int (n_host_maps, 0);
}

static void
require_stock_on_gpu (const char *factory)
{
  require_gpu ();
  require_stock ();
  require_element (factory);
}

static void
cudaprocess_follows_nvh264dec (void)
{
  require_stock_on_gpu ("nvh264dec");
  check_after ("h264parse ! nvh264dec");
}

static void
cudaprocess_follows_decodebin3 (void)
{
  require_stock_on_gpu ("nvh264dec");
  g_autoptr (GstElementFactory) decoder = gst_element_factory_find ("nvh264dec");

  gst_plugin_feature_set_rank (GST_PLUGIN_FEATURE (decoder), 2 * GST_RANK_PRIMARY);
  check_after ("decodebin3");
}

static void
cudaprocess_follows_decodebin3_and_an_upload (void)
{
  require_element ("avdec_h264");
  check_after ("decodebin3 ! cudapipeupload");
}

static void
check_before (const char *frame, const char *consumer, double tolerance)
{
  g_autofree char *direct = g_strdup_printf (BARS ON_GPU ",%s ! " DOWN, frame);
  g_autofree char *through = g_strdup_printf (BARS ON_GPU ",%s ! %s", frame, consumer);
  g_autoptr (GPtrArray) expected = play_watched (direct), got = play_watched (through);

  assert_equals_int (n_host_maps, 0);
  assert_similar_samples (got, expected, tolerance);
}

static void
cudaprocess_feeds_cudacompositor (void)
{
  require_stock_on_gpu ("cudacompositor");
  check_before (
      "format=RGBA,width=320,height=180", "cudacompositor ! " ON_GPU ",format=RGBA ! " DOWN, 1);
}

static void
cudaprocess_feeds_nvjpegenc (void)
{
  require_stock_on_gpu ("nvjpegenc");
  require_element ("jpegdec");
  check_before ("format=I420,width=320,height=176,colorimetry=1:4:0:0",
      "nvjpegenc quality=95 ! jpegdec ! video/x-raw,format=I420 ! " TO_SAMPLES, 2);
}

TEST_MAIN (TEST (we_have_every_format_and_property_of_the_stock_pair),
    TEST (we_have_every_format_and_property_of_the_stock_converters),
    TEST (cudaprocess_says_once_that_ours_are_faster),
    TEST (cudaprocess_says_nothing_of_stock_elements_that_only_pass_frames_on),
    TEST (a_host_copy_would_be_noticed), TEST (cudaprocess_follows_nvh264dec),
    TEST (cudaprocess_follows_decodebin3), TEST (cudaprocess_follows_decodebin3_and_an_upload),
    TEST (cudaprocess_feeds_cudacompositor), TEST (cudaprocess_feeds_nvjpegenc))
