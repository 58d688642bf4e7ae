/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sweep: a row for each kind of job, over seeded random sizes and formats, so that no single
 * job can be tuned alone. A kind's first jobs are those that its target speaks of, which are mostly
 * 4K NV12. The rest have any size and format, and are reported apart. */
#include "effects.h"
#include "job.h"
#include "report.h"
#include "row.h"

#include <math.h>

#define ALL G_MAXUINT
/* What "2.5 floors and 2 us" allows for the launch itself. */
#define LAUNCH_SECONDS 2e-6
/* The driver hands out memory in such steps, so a small table may show as one. */
#define PAGE_BYTES (2 << 20)
/* The patches of a picture with fewer rows, after --shrink, are too small to check. */
#define FEWEST_ROWS 144

typedef struct Kind Kind;

typedef struct {
  const Kind *kind;
  GRand *random;
  guint index;
  gboolean has_target;
} Draw;

typedef enum {
  MEMORY_NOT_MEASURED,
  MEMORY_NONE,
  MEMORY_TWO_FRAMES, /* the last input, and room for the next */
} ExtraMemory;

struct Kind {
  Job *(*draw) (const Draw *draw);
  const char *detail; /* for `draw`: properties, a colorimetry, directions or an effect's name */
  guint n_jobs, n_with_target;
  double floors, spare_seconds; /* the target; 0 floors if there is none */
  gboolean one_launch, beats_stock;
  ExtraMemory memory;
};

static const char *const formats[] = { "NV12", "I420", "P010_10LE", "UYVY", "BGRx", "RGB" };
static const Shape uhd = { "NV12", 3840, 2160 }, hd = { "NV12", 1920, 1080 };

#define PICK(draw, array) ((array)[g_rand_int_range ((draw)->random, 0, G_N_ELEMENTS (array))])

/* To a length that is still even after --shrink. */
static int
round_length (double length)
{
  return 2 * options.shrink * lround (length / (2 * options.shrink));
}

/* Half are usual heights at 16:9, and half are anything from 4:3 to 16:9. */
static Shape
draw_shape (const Draw *draw)
{
  static const int usual_heights[] = { 360, 480, 720, 1080, 1440, 2160 };
  const char *format = PICK (draw, formats);
  gboolean is_usual = g_rand_boolean (draw->random);
  double height =
      is_usual ? PICK (draw, usual_heights) : 360 * pow (6, g_rand_double (draw->random));
  double aspect = is_usual ? 16 / 9.0 : g_rand_double_range (draw->random, 4 / 3.0, 16 / 9.0);

  height = MAX (height, FEWEST_ROWS * options.shrink);
  return (Shape){ format, round_length (height * aspect), round_length (height) };
}

static Shape
draw_input (const Draw *draw)
{
  return draw->has_target ? uhd : draw_shape (draw);
}

/* Of the same size. */
static Shape
draw_output (const Draw *draw, Shape in)
{
  return (Shape){ draw->has_target ? "NV12" : PICK (draw, formats), in.width, in.height };
}

static char *
describe (Shape shape)
{
  return g_strdup_printf ("%s:%dx%d", shape.format, shape.width, shape.height);
}

static Job *
job_between (Shape in, const char *properties, Shape out)
{
  g_autofree char *from = describe (in), *to = describe (out);
  return job_new (from, properties, to);
}

/* The inputs take the formats in turn, so that six jobs cover them all. */
static Job *
draw_scaling (const Draw *draw)
{
  Shape in = draw_shape (draw), out;

  in.format = formats[draw->index % G_N_ELEMENTS (formats)];
  do
    out = draw_shape (draw);
  while (out.height == in.height);
  return job_between (in, draw->kind->detail, out);
}

/* Two everyday jobs come first, whatever the seed. */
static Job *
draw_bilinear (const Draw *draw)
{
  if (draw->index == 0)
    return job_between (hd, draw->kind->detail, (Shape){ "NV12", 854, 480 });
  if (draw->index == 1)
    return job_between ((Shape){ "BGRx", 2560, 1440 }, draw->kind->detail, hd);
  return draw_scaling (draw);
}

static Job *
draw_lanczos (const Draw *draw)
{
  return draw->has_target ? job_between (hd, draw->kind->detail, uhd) : draw_scaling (draw);
}

static Job *
draw_tensor (const Draw *draw)
{
  static const char *const types[] = { "float16", "float32", "uint8" };
  Shape in = draw_shape (draw);
  int side = 32 * g_rand_int_range (draw->random, 7, 41);

  in.format = formats[draw->index % G_N_ELEMENTS (formats)];
  side = MAX (side, 224 * options.shrink);
  return job_between (in, "", (Shape){ PICK (draw, types), side, side });
}

/* Every second one starts within a chroma sample. */
static Job *
draw_crop (const Draw *draw)
{
  Shape in = draw_input (draw), out = draw_output (draw, in);
  int cut[4], odd = draw->index % 2;

  for (int side = 0; side < 4; side++) {
    cut[side] = round_length (
        (side < 2 ? in.width : in.height) * g_rand_double_range (draw->random, 0.02, 0.15));
    *(side < 2 ? &out.width : &out.height) -= cut[side];
    cut[side] = cut[side] / options.shrink + (side % 2 ? -odd : odd);
  }
  g_autofree char *properties = g_strdup_printf (
      "crop-left=%d crop-right=%d crop-top=%d crop-bottom=%d", cut[0], cut[1], cut[2], cut[3]);
  return job_between (in, properties, out);
}

static Job *
draw_direction (const Draw *draw)
{
  g_auto (GStrv) directions = g_strsplit (draw->kind->detail, " ", -1);
  const char *direction = directions[draw->index % g_strv_length (directions)];
  g_autofree char *properties = g_strconcat ("video-direction=", direction, NULL);
  Shape in = draw_input (draw), out = draw_output (draw, in);

  if (g_str_has_prefix (direction, "90"))
    out = (Shape){ out.format, in.height, in.width };
  return job_between (in, properties, out);
}

static Job *
draw_hdr (const Draw *draw)
{
  Shape in = draw_input (draw), out = draw_output (draw, in);
  g_autofree char *from =
      g_strdup_printf ("P010_10LE:%dx%d,colorimetry=%s", in.width, in.height, draw->kind->detail);

  /* RGB caps would leave the transfer function open. */
  out.format = draw->has_target ? "NV12" : formats[g_rand_int_range (draw->random, 0, 4)];
  g_autofree char *to = describe (out);
  Job *job = job_new (from, "", to);
  job->conversion.grey_patches = TRUE;
  job->conversion.change = g_str_has_suffix (from, "pq") ? map_pq_grey : map_hlg_grey;
  return job;
}

static Job *
draw_effect (const Draw *draw)
{
  const Effect *effect = effect_named (draw->kind->detail);
  g_autofree char *properties = g_strdup_printf ("effects=\"%s\"", effect->chain);
  Shape in = draw_input (draw), out = draw_output (draw, in);

  out.format = effect->out_format ? effect->out_format : out.format;
  Job *job = job_between (in, properties, out);
  job->conversion.change = effect->change;
  job->conversion.changed = draw->has_target ? effect->changed : NULL;
  job->checks_patches = effect_spares_patches (effect, shrunk (in.height));
  return job;
}

/* A job depends only on the seed, its kind and its place, whichever others are run. */
static void
list_jobs (gconstpointer data, GPtrArray *jobs)
{
  const Kind *kind = data;

  for (guint i = 0; i < (options.jobs ? (guint) options.jobs : kind->n_jobs); i++) {
    guint32 seeds[] = { options.seed, g_str_hash (kind->detail), i };
    g_autoptr (GRand) random = g_rand_new_with_seed_array (seeds, G_N_ELEMENTS (seeds));

    g_ptr_array_add (jobs, kind->draw (&(Draw){ kind, random, i, i < kind->n_with_target }));
  }
}

static double
floors_past (const Job *job, double spare_seconds)
{
  return (job->result.time.seconds - spare_seconds) / job->result.floor;
}

/* Reports the worst of these jobs and their geometric mean, and gives the worst one's floors past
 * `spare_seconds`. That is NAN unless every job has its kernels' own time. */
static double
summarize (Job **jobs, guint n_jobs, const char *which, double spare_seconds)
{
  g_autofree char *label = g_strdup_printf ("worst of %u%s", n_jobs, which);
  const Job *worst = jobs[0];
  double log_sum = 0, most = 0;
  gboolean exact = TRUE;

  for (guint i = 0; i < n_jobs; i++) {
    exact = exact && jobs[i]->result.time.exact && !isnan (jobs[i]->result.time.seconds);
    log_sum += log (floors_past (jobs[i], 0));
    most = MAX (most, floors_past (jobs[i], 0));
    if (floors_past (jobs[i], spare_seconds) > floors_past (worst, spare_seconds))
      worst = jobs[i];
  }
  if (n_jobs > 1 || !options.verbose)
    job_report (worst, n_jobs > 1 ? label : NULL);

  g_autofree char *what = g_strconcat ("geometric mean", which, NULL);
  g_autofree char *what_most = g_strconcat ("at worst", which, NULL);
  report_set_quiet (n_jobs == 1);
  report_figure ("ours", what, exact ? exp (log_sum / n_jobs) : NAN, "floors");
  report_figure ("ours", what_most, exact ? most : NAN, "floors");
  report_set_quiet (FALSE);
  return exact ? floors_past (worst, spare_seconds) : NAN;
}

static void
compare_with_stock (const Kind *kind, GPtrArray *jobs)
{
  const Job *worst = NULL;
  double most = NAN;

  for (guint i = 0; i < jobs->len; i++) {
    const Job *job = jobs->pdata[i];
    double ratio = job->result.time.seconds / job->stock_time.seconds;

    if (!isnan (ratio) && (!worst || ratio > most)) {
      worst = job;
      most = ratio;
    }
  }
  if (kind->beats_stock && worst)
    job_report (worst, "worst beside stock");
  if (kind->beats_stock)
    report_target ("time over stock's, at worst", most, AT_MOST, 1);
  report_set_quiet (kind->beats_stock || !worst);
  report_figure ("ours", "time over stock's, at worst", most, "times");
  report_set_quiet (FALSE);
}

static void
report_extra_memory (const Kind *kind, const Job *job)
{
  g_autofree char *caps = caps_from_shorthand (job->in);
  gsize frame_pages = caps_frame_bytes (caps) / PAGE_BYTES + 1;
  gsize pages = 1 + (kind->memory == MEMORY_TWO_FRAMES ? 2 * frame_pages : 0);

  report_target ("extra GPU memory, MiB",
      conversion_measure_extra_memory (&job->conversion) / (1 << 20), AT_MOST,
      pages * (PAGE_BYTES >> 20));
}

static void
report_targets (const Kind *kind, Job **jobs, guint n_jobs)
{
  double worst = summarize (jobs, n_jobs, "", kind->spare_seconds), launches = 0;
  guint n_changed = 0;

  for (guint i = 0; i < n_jobs; i++) {
    launches = MAX (launches, jobs[i]->result.launches);
    n_changed += !jobs[i]->result.kept_bytes;
  }
  if (kind->floors)
    report_target (
        kind->spare_seconds ? "floors past 2 us" : "floors", worst, AT_MOST, kind->floors);
  if (kind->one_launch)
    report_target ("launches a frame", launches, AT_MOST, 1);
  if (jobs[0]->conversion.changed)
    report_target ("jobs that changed bytes which should stay", n_changed, AT_MOST, 0);
  if (kind->memory)
    report_extra_memory (kind, jobs[0]);
}

static void
run_kind (gconstpointer data)
{
  const Kind *kind = data;
  g_autoptr (GPtrArray) array = job_array_new ();
  guint n_faults = 0;

  list_jobs (kind, array);
  jobs_measure (array, TRUE);

  Job **jobs = (Job **) array->pdata;
  guint n_with_target = MIN (kind->n_with_target, array->len);
  for (guint i = 0; i < array->len; i++) {
    report_set_quiet (!options.verbose);
    job_report (jobs[i], NULL);
    report_set_quiet (FALSE);
    if (job_fault (jobs[i])) {
      report_note (jobs[i]->text, "WRONG: %s", job_fault (jobs[i]));
      n_faults++;
    }
  }
  report_set_quiet (TRUE);
  job_report_times (jobs[0], "first job");
  report_set_quiet (FALSE);
  if (n_with_target)
    report_targets (kind, jobs, n_with_target);
  if (n_with_target < array->len)
    summarize (jobs + n_with_target, array->len - n_with_target, n_with_target ? " elsewhere" : "",
        LAUNCH_SECONDS);
  compare_with_stock (kind, array);
  if (n_faults)
    fail_row ("%u of its jobs failed or gave wrong pixels", n_faults);
}

#define KIND(name, about, ...) \
  { \
    "sweep/" name, about, run_kind, &(const Kind){ __VA_ARGS__ }, .list_jobs = list_jobs \
  }
#define EFFECT(name, ...) KIND (name, "an effect", draw_effect, name, 3, 1, __VA_ARGS__)
#define UNTARGETED_EFFECT(name) KIND (name, "an effect", draw_effect, name, 1, 1)

const Row sweep_rows[] = {
  KIND ("bilinear", "antialiased, at any ratio", draw_bilinear, "", 20, ALL, 2.5, LAUNCH_SECONDS),
  KIND (
      "tensor", "antialiased bilinear to a tensor", draw_tensor, "", 12, ALL, 2.5, LAUNCH_SECONDS),
  KIND ("aliased", "bilinear with antialias=false", draw_bilinear, "antialias=false", 14, ALL, 2.5,
      LAUNCH_SECONDS, .beats_stock = TRUE),
  KIND ("lanczos", "1080p to 4K, and any ratio", draw_lanczos, "method=lanczos", 4, 1, 5),
  KIND ("bicubic", "at any ratio", draw_scaling, "method=bicubic", 2),
  KIND ("area", "at any ratio", draw_scaling, "method=area", 2),
  KIND ("nearest", "at any ratio", draw_scaling, "method=nearest", 2),
  KIND ("crop", "with no scaling", draw_crop, "", 6, 4, 2.5, LAUNCH_SECONDS),
  KIND ("mirror", "on either axis, and both", draw_direction, "horiz vert 180", 5, 3, 2.5,
      LAUNCH_SECONDS),
  KIND ("turn", "by a quarter", draw_direction, "90r 90l", 4, 2, 2.5, LAUNCH_SECONDS),
  KIND ("pq", "P010 to SDR", draw_hdr, "bt2100-pq", 2, 1, 5),
  KIND ("hlg", "P010 to SDR", draw_hdr, "bt2100-hlg", 2, 1, 5),
  EFFECT ("sharpen", 7, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("sobel", 7, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("denoise", 7, .one_launch = TRUE, .memory = MEMORY_TWO_FRAMES),
  EFFECT ("lut3d", 7, .one_launch = TRUE),
  EFFECT ("median", 9, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("undistort", 9, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("warp", 9, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("user-filter", 9, .one_launch = TRUE, .memory = MEMORY_NONE),
  EFFECT ("histogram", 5),
  EFFECT ("pixelate", 2.5, LAUNCH_SECONDS, .memory = MEMORY_NONE),
  EFFECT ("blur-3", 14, .memory = MEMORY_NONE),
  EFFECT ("blur-20", 40, .memory = MEMORY_NONE),
  EFFECT ("bilateral", 70, .memory = MEMORY_NONE),
  EFFECT ("bloom", 16.9),
  EFFECT ("canny", 50.8),
  EFFECT ("autolevels", 10.1),
  UNTARGETED_EFFECT ("background"),
  UNTARGETED_EFFECT ("remap"),
  UNTARGETED_EFFECT ("whitebalance"),
  UNTARGETED_EFFECT ("balance"),
  UNTARGETED_EFFECT ("chromakey"),
  UNTARGETED_EFFECT ("gamma"),
  UNTARGETED_EFFECT ("grayscale"),
  UNTARGETED_EFFECT ("invert"),
  UNTARGETED_EFFECT ("overlay"),
  { NULL },
};
