/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudamix's pixels, against the reference and the stock compositor. Each set of formats costs a
 * compile, so the cases share a few. */
#include "support/desk.h"

#include <math.h>

#define HD "colorimetry=bt709 chroma-site=mpeg2"
#define INTERLACED "interlace-mode=interleaved"
#define PICK(random, array) (array)[g_rand_int_range (random, 0, G_N_ELEMENTS (array))]

static int
random_size (GRand *random, int own)
{
  switch (g_rand_int_range (random, 0, 5)) {
    case 0:
      return g_rand_int_range (random, 1, 6);
    case 1:
      return g_rand_int_range (random, 1, 3 * own);
    default:
      return g_rand_int_range (random, 1, own + 1);
  }
}

/* Half of the layers are neither scaled nor turned, and half of those lie on whole blocks. */
static char *
place_at_random (GRand *random, const DeskInput *input, guint depth)
{
  static const char *const methods[] = { "nearest", "bilinear", "area", "bicubic", "lanczos" };
  static const char *const flips[] = { "identity", "180", "horiz", "vert" };
  static const char *const turns[] = { "identity", "90r", "90l", "ul-lr", "ur-ll" };
  static const char *const operators[] = { "over", "over", "over", "source", "add" };
  static const double alphas[] = { 1, 1, 1, 0.75, 0.1, 0 };
  const RefFrame *frame = input->frame;
  gboolean moves = g_rand_boolean (random);
  int unit = !moves && g_rand_boolean (random) ? 4 : 1,
      crop = g_rand_boolean (random) ? 9 / unit : 1;
  /* Where a filter's negative lobes bring alpha near 0, the colour is only rounding noise. */
  const char *method =
      frame->channels[3].values ? methods[g_rand_int_range (random, 0, 3)] : PICK (random, methods);
  GString *text = g_string_new (NULL);

  g_string_append_printf (
      text, "zorder=%u method=%s operator=%s", depth, method, PICK (random, operators));
  g_string_append_printf (text, " alpha=%g", PICK (random, alphas));
  g_string_append_printf (text, " xpos=%d", g_rand_int_range (random, -30, 90) / unit * unit);
  g_string_append_printf (text, " ypos=%d", g_rand_int_range (random, -20, 40) / unit * unit);
  g_string_append_printf (text, " width=%d", moves ? random_size (random, frame->width) : -1);
  g_string_append_printf (text, " height=%d", moves ? random_size (random, frame->height) : -1);
  g_string_append_printf (text, " video-direction=%s",
      !moves                                             ? "identity"
          : frame->interlaced || g_rand_boolean (random) ? PICK (random, flips)
                                                         : PICK (random, turns));
  for (int side = 0; side < 4; side++)
    g_string_append_printf (text, " crop-%s=%d",
        (const char *[]){ "left", "right", "top", "bottom" }[side],
        g_rand_int_range (random, 0, crop) * unit);
  return g_string_free (text, FALSE);
}

/* `inputs` has caps, with commas between them. */
static void
check_random_scenes (const char *inputs, const char *out, guint n_scenes)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());
  g_autoptr (Desk) desk = desk_new (out, "");
  g_auto (GStrv) caps = g_strsplit (inputs, ", ", 0);

  for (char **one = caps; *one; one++)
    desk_add (desk, *one, "");
  for (guint scene = 0; scene < n_scenes; scene++) {
    g_autoptr (GString) what = g_string_new (out);

    for (guint i = 0; caps[i]; i++) {
      const DeskInput *input = desk->inputs->pdata[i];
      g_autofree char *properties =
          place_at_random (random, input, (i + scene) % desk->inputs->len);

      desk_set (input->pad, "%s", properties);
      g_string_append_printf (what, "\n%s | %s", caps[i], properties);
    }
    desk_check (desk, what->str);
  }
}

static void
layers_go_anywhere (void)
{
  check_random_scenes ("NV12 200x100 " HD
                       ", RGBA 61x47, NV21 75x33 colorimetry=bt601 chroma-site=jpeg, BGRA 140x90",
      "NV12 150x75 " HD, test_length (20, 1000));
}

static void
fields_stay_apart_under_progressive_graphics (void)
{
  check_random_scenes ("NV12 160x100 " HD " " INTERLACED ", RGBA 61x47, NV12 70x34 " HD
                       ", RGBA 50x90 " INTERLACED,
      "NV12 150x76 " HD " " INTERLACED, test_length (20, 1000));
}

static void
ten_bits_stay_ten_bits (void)
{
  check_random_scenes (
      "v210 200x80 " HD ", v210 100x50 " HD, "v210 204x70 " HD, test_length (8, 300));
}

static void
every_format_is_read_and_written (void)
{
  guint n_formats = 0;
  const RefFormat *formats = ref_formats (&n_formats);

  if (!test_length (FALSE, TRUE))
    skip_test ("needs CUDAPIPE_TEST_LONG=1");
  for (guint i = 0; i < n_formats; i++) {
    const char *name = formats[i].name, *site = i % 2 ? "dv" : "jpeg";
    g_autofree char *inputs =
        g_strdup_printf ("%s 160x90 chroma-site=%s, %s 53x37", name, site, name);
    g_autofree char *out = g_strdup_printf ("%s 131x71 chroma-site=%s", name, site);

    check_random_scenes (inputs, out, 20);
  }
}

static void
a_lone_picture_comes_out_as_it_went_in (void)
{
  static const char *const pictures[] = { "NV12 192x70 " HD, "NV12 67x33 " HD,
    "NV12 128x72 " HD " " INTERLACED, "v210 200x40 " HD };

  for (guint i = 0; i < G_N_ELEMENTS (pictures); i++) {
    g_autoptr (Desk) desk = desk_new (NULL, "");
    const DeskInput *input = desk_add (desk, pictures[i], "");

    /* It makes the kernel that of the other cases. */
    if (g_str_has_prefix (pictures[i], "NV12"))
      desk_add (desk, "RGBA 8x8", "alpha=0");
    g_autoptr (RefFrame) got = desk_run (desk);
    assert_same_samples (got, input->frame, pictures[i]);
    assert_equals_int (got->interlaced, input->frame->interlaced);
    assert_equals_uint64 (stat_of_child (desk->playback, "mix", "launches"), 1);
  }
}

/* Tiles that show only the lower picture are copied, if its bytes mean what the output's do. */
static void
a_backdrop_is_copied_only_where_that_is_right (void)
{
  static const char *const backdrops[][2] = {
    { "NV12 280x120 " HD, "xpos=-8 ypos=-6 crop-left=4 crop-top=2" },
    { "NV12 280x120 " HD, "xpos=64 ypos=32" },
    { "NV12 280x120 " HD, "xpos=-2" },
    { "NV12 280x120 " HD, "operator=source alpha=0.5" },
    { "NV12 280x120 colorimetry=bt601 chroma-site=mpeg2", "" },
    { "NV12 280x120 colorimetry=1:3:5:1 chroma-site=mpeg2", "" },
    { "NV12 280x120 colorimetry=bt709 chroma-site=jpeg", "" },
    { "NV21 280x120 " HD, "" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (backdrops); i++) {
    g_autoptr (Desk) desk = desk_new ("NV12 261x101 " HD, "");
    g_autofree char *what = g_strjoin (" ", backdrops[i][0], backdrops[i][1], NULL);

    desk_add (desk, backdrops[i][0], backdrops[i][1]);
    desk_add (desk, "RGBA 20x10", "xpos=70 ypos=40");
    desk_check (desk, what);
  }
}

/* Whole tiles of these are read directly: by copying, beside a graphic, and into another format. */
static void
unscaled_broadcast_pictures_keep_their_lines (void)
{
  static const char *const outputs[] = { "v210 300x100 " HD, "v210 300x100 " HD " " INTERLACED,
    "NV12 300x100 " HD " " INTERLACED };
  static const char *const places[] = { "", "xpos=-12 ypos=-4", "xpos=-4 ypos=-2", "alpha=0.5" };

  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    g_autoptr (Desk) desk = desk_new (outputs[i], "");
    const DeskInput *picture =
        desk_add (desk, i ? "v210 312x104 " HD " " INTERLACED : "v210 312x104 " HD, "");

    desk_add (desk, "NV12 204x40 " HD, "xpos=96 ypos=64 alpha=0.75");
    for (guint place = 0; place < G_N_ELEMENTS (places); place++) {
      desk_set (picture->pad, "xpos=0 ypos=0 %s", places[place]);
      desk_check (desk, outputs[i]);
    }
  }
}

/* Each picture fills some tiles alone, and shares others. One has the output's colours only if the
 * matrix is ignored. */
static void
a_wall_keeps_its_colours_within_and_between_pictures (void)
{
  static const char *const formats[] = { "NV12", "P010_10LE", "I420", "UYVY" };
  static const char *const places[] = { "width=140 height=70 video-direction=180",
    "xpos=140 width=141 height=70", "ypos=70 width=140 height=75",
    "xpos=140 ypos=70 width=141 height=75 method=bicubic" };
  static const char *const inputs[] = { "280x140 " HD, "500x250 " HD,
    "200x100 colorimetry=bt601 chroma-site=mpeg2", "75x51 " HD };

  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autofree char *out = g_strdup_printf ("%s 280x144 " HD, formats[f]);
    g_autoptr (Desk) desk = desk_new (out, "");

    for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
      g_autofree char *in = g_strjoin (" ", formats[f], inputs[i], NULL);
      desk_add (desk, in, places[i]);
    }
    desk_check (desk, out);
  }
}

/* The pictures are opaque and like the output. They overlap and leave gaps, and some are unscaled.
 */
static void
like_pictures_meet_anywhere (void)
{
  static const char *const formats[] = { "I420", "P010_10LE", "NV21", "YVYU", "UYVY", "I422_10LE",
    "NV12", "YUY2", "Y42B", "NV16", "YV12" };
  static const char *const flips[] = { "identity", "identity", "180", "horiz", "vert" };
  static const char *const sites[] = { "mpeg2", "jpeg" };
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());

  for (guint f = 0; f < test_length (6, G_N_ELEMENTS (formats)); f++) {
    const char *format = formats[f], *site = sites[f / 2 % 2];
    g_autofree char *in =
        g_strdup_printf ("%s 96x48 colorimetry=bt709 chroma-site=%s", format, site);
    g_autofree char *out =
        g_strdup_printf ("%s 134x70 colorimetry=bt709 chroma-site=%s", format, site);
    g_autoptr (Desk) desk = desk_new (out, "background=checker");
    const DeskInput *inputs[3];

    for (guint i = 0; i < G_N_ELEMENTS (inputs); i++)
      inputs[i] = desk_add (desk, in, "");
    for (guint scene = 0; scene < test_length (8, 300); scene++) {
      g_autofree char *what = g_strdup_printf ("%s, scene %u", out, scene);

      for (guint i = 0; i < G_N_ELEMENTS (inputs); i++) {
        gboolean scales = g_rand_boolean (random);
        int width = scales ? g_rand_int_range (random, 2, i ? 160 : 26) : 96;
        int height = scales ? 2 * g_rand_int_range (random, 4, 40) : 48;
        int x = g_rand_int_range (random, -20, 100), y = g_rand_int_range (random, -10, 50);

        desk_set (inputs[i]->pad, "width=%d height=%d xpos=%d ypos=%d video-direction=%s", width,
            height, x, scene % 4 == 3 ? y : y & ~1, PICK (random, flips));
      }
      desk_check (desk, what);
    }
  }
}

/* The picture is larger than the output, so that most tiles show it alone. */
static void
a_lone_picture_is_scaled_by_any_ratio (void)
{
  static const char *const methods[] = { "nearest", "bilinear", "area", "bicubic", "lanczos" };
  static const char *const flips[] = { "identity", "180", "horiz", "vert" };
  static const char *const sites[] = { "mpeg2", "jpeg" };
  g_autoptr (GRand) random = g_rand_new_with_seed (test_seed ());

  for (guint i = 0; i < test_length (2, 4); i++) {
    g_autofree char *in =
        g_strdup_printf ("NV12 621x203 colorimetry=bt709 chroma-site=%s", sites[i / 2]);
    g_autofree char *out =
        g_strdup_printf ("NV12 134x42 colorimetry=bt709 chroma-site=%s", sites[i % 2]);
    g_autoptr (Desk) desk = desk_new (out, "");
    const DeskInput *input = desk_add (desk, in, "");

    for (guint scene = 0; scene < test_length (12, 500); scene++) {
      int width = scene % 4 ? g_rand_int_range (random, 134, scene % 2 ? 200 : 1500) : 621;
      int height = scene % 4 ? g_rand_int_range (random, 42, scene % 2 ? 80 : 500) : 203;
      int x = g_rand_int_range (random, 134 - width, 2),
          y = g_rand_int_range (random, 42 - height, 2);
      const char *method = PICK (random, methods), *flip = flips[scene / 4 % G_N_ELEMENTS (flips)];
      g_autofree char *place =
          g_strdup_printf ("width=%d height=%d xpos=%d ypos=%d method=%s video-direction=%s", width,
              height, scene ? x : -2, scene ? y : -2, method, flip);

      desk_set (input->pad, "%s", place);
      desk_check (desk, place);
    }
  }
}

/* Such a picture's lines do not fit in shared memory, so each tile is drawn in several parts. */
static void
a_picture_that_shrinks_much_has_no_seams (void)
{
  static const char *const formats[] = { "NV12", "I420", "UYVY" };
  static const char *const places[] = { "xpos=0 width=134",
    "xpos=3 width=100 video-direction=horiz", "xpos=-5 width=139 method=lanczos",
    "xpos=30 width=70 method=area", "xpos=50 width=37", "xpos=60 width=9" };

  for (guint f = 0; f < G_N_ELEMENTS (formats); f++) {
    g_autofree char *in = g_strdup_printf ("%s 903x120 " HD, formats[f]);
    g_autofree char *out = g_strdup_printf ("%s 134x42 " HD, formats[f]);
    g_autoptr (Desk) desk = desk_new (out, "");
    const DeskInput *input = desk_add (desk, in, "height=42");

    for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
      g_autofree char *what = g_strjoin (" ", in, places[i], NULL);

      desk_set (input->pad, "%s", places[i]);
      desk_check (desk, what);
    }
  }
}

static void
subsampled_color_is_weighted_by_alpha (void)
{
  check_random_scenes ("A420 90x60 " HD, "A420 100x50 " HD, test_length (8, 200));
}

static void
a_lone_picture_in_the_outputs_format_has_its_light_converted (void)
{
  g_autoptr (Desk) desk = desk_new ("P010_10LE 64x32 colorimetry=bt2100-hlg chroma-site=mpeg2", "");
  DeskInput *input = desk_add (desk, "P010_10LE 64x32 colorimetry=bt2100-pq chroma-site=mpeg2", "");

  ref_frame_fill_flat (input->frame, 400, 500, 530, 0);
  desk_check (desk, "PQ on HLG");
}

static void
light_is_brought_to_the_outputs_space (void)
{
  static const char *const spaces[] = { "bt2100-pq", "bt709", "bt2100-hlg", "bt2020-10" };

  for (guint i = 0; i < G_N_ELEMENTS (spaces); i++) {
    g_autofree char *out = g_strdup_printf ("RGB10A2_LE 96x24 colorimetry=%s", spaces[i]);
    g_autoptr (Desk) desk = desk_new (out, "");

    for (guint j = 0; j < G_N_ELEMENTS (spaces); j++) {
      g_autofree char *in = g_strdup_printf ("Y444_10LE 30x20 colorimetry=%s", spaces[j]);
      DeskInput *input = desk_add (desk, in, "alpha=0.9 width=28");

      ref_frame_fill (input->frame, REF_MUTED, j);
      desk_set (input->pad, "xpos=%u ypos=%u", 22 * j, j);
    }
    desk_check (desk, out);
  }
}

/* Gives the frame of the stock compositor too. Inputs are "CAPS | PROPERTIES". */
static RefFrame *
mix_both_ways (const char *out, const char *properties, const char *const *inputs, RefFrame **stock)
{
  g_autoptr (Desk) theirs = desk_new_stock (out, properties);
  g_autoptr (Desk) ours = desk_new (out, properties);

  desk_set (ours->mix, "background-color=0");
  for (guint i = 0; inputs[i]; i++) {
    g_auto (GStrv) parts = g_strsplit (inputs[i], " | ", 2);
    DeskInput *one = desk_add (ours, parts[0], parts[1]),
              *other = desk_add (theirs, parts[0], parts[1]);

    if (g_str_has_prefix (parts[1], "width"))
      ref_frame_fill_flat (one->frame, 255, 40 * i, 0, 255);
    other->next = ref_frame_to_buffer (one->frame);
  }
  *stock = desk_run (theirs);
  return desk_run (ours);
}

/* The stock compositor rounds down after each of its 8-bit steps. Colours are compared as far as
 * their alpha lets them show. */
static void
assert_agrees_with_compositor (
    const char *out, const char *properties, const char *const *inputs, double tolerance)
{
  g_autoptr (RefFrame) stock = NULL;
  g_autoptr (RefFrame) got = mix_both_ways (out, properties, inputs, &stock);

  fail_unless (got->width == stock->width && got->height == stock->height, "%s: %dx%d, not %dx%d",
      inputs[0], got->width, got->height, stock->width, stock->height);
  for (int i = 0; i < 4 * got->width * got->height; i++) {
    int c = i % 4, at = i / 4;
    double ours = got->channels[c].values[at], theirs = stock->channels[c].values[at];
    double shown = c < 3 ? got->channels[3].values[at] / 255 : 1;

    if (fabs (ours - theirs) * shown > tolerance)
      ck_abort_msg ("%s %s: channel %d at %d,%d is %g, not %g", properties, inputs[0], c,
          at % got->width, at / got->width, ours, theirs);
  }
}

static void
it_blends_as_compositor_does (void)
{
  static const char *const backgrounds[] = { "", "background=black", "background=white",
    "background=transparent" };

  for (guint i = 0; i < G_N_ELEMENTS (backgrounds); i++) {
    assert_agrees_with_compositor ("RGBA", backgrounds[i],
        (const char *[]){
            "RGBA 70x40 | xpos=-5 ypos=9 zorder=5", "RGBA 50x30 | xpos=31 alpha=0.6", NULL },
        4);
    assert_agrees_with_compositor ("RGBA", backgrounds[i],
        (const char *[]){ "RGBA 70x40 | xpos=3", "RGBA 20x20 | operator=source alpha=0.8", NULL },
        2);
  }
}

static void
it_places_as_compositor_does (void)
{
  static const char *const layers[] = { "RGBA 40x30 | width=64 height=20 xpos=7",
    "RGBA 40x30 | width=0 height=50", "RGBA 40x30 pixel-aspect-ratio=16/11 | width=-1",
    "RGBA 40x30 pixel-aspect-ratio=1/2 | width=33 height=47 ypos=2",
    "RGBA 40x30 | width=90 height=31 xpos=3 sizing-policy=keep-aspect-ratio",
    "RGBA 40x30 pixel-aspect-ratio=3/2 | width=41 height=70 sizing-policy=keep-aspect-ratio" };

  for (guint i = 0; i < G_N_ELEMENTS (layers); i++) {
    const char *inputs[] = { layers[i], "RGBA 8x8 | width=-1 xpos=2", NULL };

    assert_agrees_with_compositor ("RGBA", "", inputs, 0);
    assert_agrees_with_compositor (
        "RGBA 80x60 pixel-aspect-ratio=4/3", "zero-size-is-unscaled=false", inputs, 0);
  }
}

static void
assert_flat (const RefPlane *plane, double value)
{
  for (int i = 0; i < plane->width * plane->height; i++) {
    if (plane->values[i] != value)
      ck_abort_msg (
          "%d,%d is %g, not %g", i % plane->width, i / plane->width, plane->values[i], value);
  }
}

static void
a_scaled_edge_has_no_dark_rim (void)
{
  g_autoptr (Desk) desk = desk_new ("RGBA 13x13", "background-color=0xffffffff");
  RefFrame *disc = desk_add (desk, "RGBA 32x32", "width=13 height=13")->frame;

  for (int i = 0; i < 4 * 32 * 32; i++)
    disc->channels[i % 4].values[i / 4] = hypot (i / 4 % 32 - 15.5, (i >> 7) - 15.5) < 12 ? 255 : 0;
  g_autoptr (RefFrame) got = desk_run (desk);
  for (int c = 0; c < 4; c++)
    assert_flat (&got->channels[c], 255);
}

static void
extreme_places_are_safe (void)
{
  static const char *const places[] = { "xpos=2147483647", "xpos=-2147483648 ypos=-2147483648",
    "xpos=-524000 ypos=-524000 width=1048576 height=1048576",
    "crop-left=2147483647 crop-right=2147483647" };
  g_autoptr (Desk) desk = desk_new ("RGBA 70x40", "");
  DeskInput *input = desk_add (desk, "RGBA 30x20", "");

  ref_frame_fill_flat (input->frame, 200, 200, 200, 255);
  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    desk_set (input->pad, "%s", places[i]);
    g_autoptr (RefFrame) got = desk_run (desk);

    assert_flat (&got->channels[0], i == 2 ? 200 : 0x20);
  }
}

TEST_MAIN (TEST (layers_go_anywhere), TEST (fields_stay_apart_under_progressive_graphics),
    TEST (ten_bits_stay_ten_bits), TEST (every_format_is_read_and_written),
    TEST (a_lone_picture_comes_out_as_it_went_in),
    TEST (a_backdrop_is_copied_only_where_that_is_right),
    TEST (unscaled_broadcast_pictures_keep_their_lines), TEST (like_pictures_meet_anywhere),
    TEST (a_lone_picture_is_scaled_by_any_ratio), TEST (a_picture_that_shrinks_much_has_no_seams),
    TEST (a_wall_keeps_its_colours_within_and_between_pictures),
    TEST (subsampled_color_is_weighted_by_alpha),
    TEST (a_lone_picture_in_the_outputs_format_has_its_light_converted),
    TEST (light_is_brought_to_the_outputs_space), TEST (it_blends_as_compositor_does),
    TEST (it_places_as_compositor_does), TEST (a_scaled_edge_has_no_dark_rim),
    TEST (extreme_places_are_safe))
