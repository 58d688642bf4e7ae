/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The effects of cudamix, and the other streams that they read. */
#include "support/desk.h"

#include <complex.h>
#include <gst/controller/controller.h>
#include <math.h>

#define WIDTH 102
#define HEIGHT 36
#define SDI "v210 102x36 colorimetry=bt709 chroma-site=mpeg2"

typedef struct {
  double c[4];
} Pixel;

static Pixel
pixel_at (const RefCanvas *canvas, int x, int y)
{
  Pixel pixel;

  for (int c = 0; c < 4; c++)
    pixel.c[c] = *ref_at (&canvas->planes[c], CLAMP (x, 0, canvas->kept.width - 1),
        CLAMP (y, 0, canvas->kept.height - 1));
  return pixel;
}

static Pixel
between (Pixel one, Pixel other, double share)
{
  for (int c = 0; c < 4; c++)
    one.c[c] += (other.c[c] - one.c[c]) * share;
  return one;
}

/* A pixel that an effect has changed gets its chroma filtered. */
static void
put_pixel (RefCanvas *canvas, int x, int y, Pixel pixel)
{
  for (int c = 0; c < 4; c++) {
    if (*ref_at (&canvas->planes[c], x, y) != pixel.c[c])
      *ref_at (&canvas->kept, x, y) = 0;
    *ref_at (&canvas->planes[c], x, y) = pixel.c[c];
  }
}

/* What an effect sees of an input. Its chroma is interpolated, as for an R'G'B' output. */
static RefCanvas
draw_input (const DeskInput *input, const RefFrame *out)
{
  RefLayer layer = desk_layer (input);
  RefCanvas canvas = ref_canvas_new (out, layer.target.w, layer.target.h, 0);

  layer.target.x = layer.target.y = 0;
  layer.blend = REF_SOURCE;
  ref_canvas_draw (&canvas, &layer);
  return canvas;
}

/* Every case has both effects, so that they share a kernel. */
static Desk *
new_switcher (const char *caps)
{
  Desk *desk = desk_new (caps, "effects=key;transition");

  desk_set (desk->mix, "key::tolerance=0 key::softness=0 key::spill=0");
  desk_add (desk, caps, "");
  return desk;
}

static double
luma (Pixel pixel)
{
  return 0.2126 * pixel.c[0] + 0.7152 * pixel.c[1] + 0.0722 * pixel.c[2];
}

static double complex
chroma (Pixel pixel)
{
  return (pixel.c[2] - luma (pixel)) / 1.8556 + I * (pixel.c[0] - luma (pixel)) / 1.5748;
}

static Pixel
with_chroma (Pixel pixel, double complex wanted)
{
  double y = luma (pixel), red = y + 1.5748 * cimag (wanted), blue = y + 1.8556 * creal (wanted);

  return (Pixel){ { red, (y - 0.2126 * red - 0.0722 * blue) / 0.7152, blue, pixel.c[3] } };
}

static void
a_key_in_v210_is_rounded_once (void)
{
  g_autoptr (Desk) desk = new_switcher (SDI);
  const DeskInput *background = desk_add (desk, "v210 60x20 colorimetry=bt709 chroma-site=mpeg2",
      "input=background width=102 height=36 xpos=9");
  double complex key = chroma ((Pixel){ { 0, 1, 0 } }), direction = key / cabs (key);
  guint n_keyed = 0, n_soft = 0, n_tinted = 0;

  desk_set (desk->mix, "key::tolerance=0.25 key::softness=0.2 key::spill=0.8");
  g_autoptr (RefFrame) got = desk_run (desk);
  g_auto (RefCanvas) expected = desk_draw (desk, got, 0);
  g_auto (RefCanvas) below = draw_input (background, got);

  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    Pixel own = pixel_at (&expected, i % WIDTH, i / WIDTH);
    double complex turned = chroma (own) / direction;
    double tint = 0.8 * fmax (creal (turned) - fabs (cimag (turned)), 0);
    double alpha = CLAMP ((cabs (chroma (own) - key) - 0.25) / 0.2, 0, 1);

    if (tint > 0)
      own = with_chroma (own, chroma (own) - tint * direction);
    put_pixel (&expected, i % WIDTH, i / WIDTH,
        between (own, pixel_at (&below, i % WIDTH, i / WIDTH), 1 - alpha));
    n_keyed += alpha == 0;
    n_soft += alpha > 0 && alpha < 1;
    n_tinted += alpha == 1 && tint > 0;
  }
  fail_unless (n_keyed > 50 && n_soft > 50 && n_tinted > 20);
  assert_matches_canvas (got, &expected, "key");
  assert_equals_uint64 (stat_of_child (desk->playback, "mix", "launches"), 2);
}

typedef struct {
  const char *type, *from;
  double progress, softness;
} Transition;

static Pixel
transition_at (const Transition *how, const RefCanvas *from, const RefCanvas *to, int x, int y)
{
  gboolean vertical = strchr ("tb", how->from[0]) != NULL,
           backwards = strchr ("rb", how->from[0]) != NULL;
  int length = vertical ? HEIGHT : WIDTH, *place = vertical ? &y : &x;
  int distance = backwards ? length - 1 - *place : *place;
  Pixel own = pixel_at (from, x, y);
  double amount = how->progress, edge = fmax (how->softness * length, 1);

  if (g_str_equal (how->type, "wipe")) {
    amount = CLAMP ((how->progress * (length + edge - 1) - distance) / edge, 0, 1);
  } else if (g_str_equal (how->type, "slide")) {
    int inside = (int) round (how->progress * length);

    amount = distance < inside;
    *place += backwards ? inside - length : length - inside;
  }
  return between (own, pixel_at (to, x, y), amount);
}

static void
transitions_fade_wipe_and_slide (void)
{
  static const Transition cases[] = { { "fade", "left", 0 }, { "fade", "left", 0.3 },
    { "fade", "top", 1 }, { "wipe", "left", 0.4 }, { "wipe", "right", 0.7, 0.2 },
    { "wipe", "top", 0.3 }, { "wipe", "bottom", 1, 0.5 }, { "slide", "left", 0.3 },
    { "slide", "right", 0.6 }, { "slide", "top", 0.8 }, { "slide", "bottom", 0.25 } };
  g_autoptr (Desk) desk = new_switcher (SDI);
  const DeskInput *next = desk_add (desk, SDI, "input=to");

  for (const Transition *how = cases; how < cases + G_N_ELEMENTS (cases); how++) {
    desk_set (desk->mix,
        "transition::type=%s transition::from=%s transition::progress=%g transition::softness=%g",
        how->type, how->from, how->progress, how->softness);
    g_autoptr (RefFrame) got = desk_run (desk);
    g_auto (RefCanvas) expected = desk_draw (desk, got, 0);
    g_auto (RefCanvas) to = draw_input (next, got);

    for (int i = 0; i < WIDTH * HEIGHT; i++)
      put_pixel (&expected, i % WIDTH, i / WIDTH,
          transition_at (how, &expected, &to, i % WIDTH, i / WIDTH));
    assert_matches_canvas (got, &expected, how->type);
  }
}

/* The input has another size, and its fields are black and white. */
static void
progress_follows_a_controller_and_fields_stay_apart (void)
{
  g_autoptr (Desk) desk = new_switcher (SDI " interlace-mode=interleaved");
  RefFrame *first = ((DeskInput *) desk->inputs->pdata[0])->frame;
  RefFrame *next = desk_add (desk, "v210 48x50 interlace-mode=interleaved", "input=to")->frame;
  g_autoptr (GObject) effect =
      gst_child_proxy_get_child_by_name (GST_CHILD_PROXY (desk->mix), "transition");
  g_autoptr (GstControlSource) ramp = gst_interpolation_control_source_new ();

  ref_frame_fill_flat (first, 64, 512, 512, 0);
  ref_frame_fill_flat (next, 64, 512, 512, 0);
  for (int i = 0; i < 48 * 50; i++)
    next->channels[0].values[i] = i / 48 % 2 ? 64 : 940;
  g_object_set (ramp, "mode", GST_INTERPOLATION_MODE_LINEAR, NULL);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), 0, 0);
  gst_timed_value_control_source_set (GST_TIMED_VALUE_CONTROL_SOURCE (ramp), GST_SECOND / 10, 1);
  gst_object_add_control_binding (GST_OBJECT (effect),
      gst_direct_control_binding_new_absolute (GST_OBJECT (effect), "progress", ramp));

  for (int frame = 0; frame < 4; frame++) {
    g_autoptr (RefFrame) got = desk_run (desk);

    for (int i = 0; i < WIDTH * HEIGHT; i += 7)
      assert_equals_float (got->channels[0].values[i], i / WIDTH % 2 ? 64 : 64 + 292 * frame);
  }
}

static int
pull_result (Desk *desk)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstStructure) results =
      cudapipe_buffer_get_results (gst_sample_get_buffer (desk->sample), &error);
  g_autoptr (GstStructure) own = NULL;
  int width = -1;

  assert_ok (results);
  fail_unless (gst_structure_get (results, "kernel", GST_TYPE_STRUCTURE, &own, NULL) &&
      gst_structure_get_int (own, "width", &width));
  return width;
}

static void
check_two_streams (Desk *desk, const DeskInput *other)
{
  g_autoptr (RefFrame) got = desk_run (desk);
  g_auto (RefCanvas) mixed = desk_draw (desk, got, 0);
  g_auto (RefCanvas) expected = ref_canvas_new (got, got->width, got->height, 0);
  g_auto (RefCanvas) input =
      other ? draw_input (other, got) : ref_canvas_new (got, 1, 1, 0xff0000ff);

  for (int i = 0; i < got->width * got->height; i++) {
    int x = i % got->width, y = i / got->width;
    Pixel pixel = pixel_at (&input, x, y);

    pixel.c[0] = pixel_at (&mixed, x - 1, y).c[0];
    put_pixel (&expected, x, y, pixel);
  }
  assert_matches_canvas (got, &expected, "two streams");
  assert_equals_int (pull_result (desk), other ? input.kept.width : 0);
}

static void
a_filter_reads_the_mix_and_another_stream (void)
{
  use_kernels ("specialized");
  g_autoptr (Desk) desk = desk_new ("RGBA 80x40", "");

  g_object_set (desk->mix, "kernel", SOURCE_DIR "/tests/kernels/two-streams.cu", NULL);
  desk_add (desk, "RGBA 70x30", "xpos=4 width=66");
  check_two_streams (desk, NULL);

  DeskInput *other = desk_add (desk, "RGBA 33x50", "input=other crop-top=3 video-direction=90r");
  check_two_streams (desk, other);
  desk_set (other->pad, "input=typo");
  check_two_streams (desk, NULL);
  g_autofree char *warnings = desk_warnings (desk);
  assert_contains (warnings, "sink_1 is not shown: it has input=typo");
  desk_set (other->pad, "input=");
  check_two_streams (desk, NULL);
}

static void
a_change_of_effects_is_compiled_aside (void)
{
  g_autoptr (Desk) desk = desk_new (SDI, "");
  const DeskInput *first = desk_add (desk, SDI, "");
  g_autoptr (RefFrame) before = desk_run (desk);

  g_object_set (desk->mix, "effects", "key; transition, progress=1", NULL);
  g_autoptr (GstMessage) changed = gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (desk->playback),
      GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING);
  fail_unless (gst_message_has_name (changed, "cudapipe-effects-changed"));
  guint64 compiles = stat_of_child (desk->playback, "mix", "compiles");

  const DeskInput *next = desk_add (desk, SDI, "input=to");
  g_autoptr (RefFrame) after = desk_run (desk);
  g_auto (RefCanvas) to = draw_input (next, after);
  memset (to.kept.values, 0, sizeof (double) * WIDTH * HEIGHT);
  assert_same_samples (before, first->frame, "before");
  assert_matches_canvas (after, &to, "after");
  assert_equals_uint64 (stat_of_child (desk->playback, "mix", "compiles"), compiles);
}

static void
a_mistake_in_the_effects_is_named (void)
{
  g_autoptr (Playback) playback =
      playback_new ("videotestsrc ! cudapipeupload ! cudamix effects=\"key, colr=1\" ! fakesink");
  g_autofree char *text = playback_fail (playback);

  assert_contains (text, "colr");
}

TEST_MAIN (TEST (a_key_in_v210_is_rounded_once), TEST (transitions_fade_wipe_and_slide),
    TEST (progress_follows_a_controller_and_fields_stay_apart),
    TEST (a_filter_reads_the_mix_and_another_stream), TEST (a_change_of_effects_is_compiled_aside),
    TEST (a_mistake_in_the_effects_is_named))
