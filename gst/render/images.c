/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "render/images.h"

#include "video/planes.h"

#define PITCH_ALIGNMENT 128

gsize
cudapipe_picture_lay_out (
    const CudapipePicture *picture, guint64 base, guint64 planes[4], gint32 pitches[4])
{
  const CudapipeFormat *format = &picture->format;
  /* So that each field has whole rows of chroma. */
  int height = format->sub_y ? GST_ROUND_UP_4 (picture->height) : picture->height;
  guint n_planes = cudapipe_format_n_planes (format);
  int rows[GST_VIDEO_MAX_PLANES];
  GstVideoInfo placed;

  for (guint plane = 0; plane < n_planes; plane++) {
    gsize row_bytes = cudapipe_format_row_bytes (format, plane, picture->width);

    placed.stride[plane] = pitches[plane] =
        picture->is_tensor ? row_bytes : GST_ROUND_UP_N (row_bytes, PITCH_ALIGNMENT);
    rows[plane] = cudapipe_format_rows (format, plane, height, FALSE);
  }
  cudapipe_stack_planes (&placed, n_planes, rows, 1);
  for (guint plane = 0; plane < n_planes; plane++)
    planes[plane] = base + placed.offset[plane];
  return placed.size;
}

CudapipePicture
cudapipe_picture_field (const CudapipePicture *picture, CudapipeParity field)
{
  CudapipePicture part = *picture;

  if (field != CUDAPIPE_PARITY_NONE)
    part.height = (picture->height + (field == CUDAPIPE_PARITY_TOP)) / 2;
  return part;
}

typedef struct {
  guint first_pass, last_pass;
  gsize start, end;
} Lifetime;

static Lifetime
find_lifetime (const CudapipePlan *plan, guint image)
{
  const CudapipeImage *about = cudapipe_plan_image (plan, image);
  Lifetime lifetime = { G_MAXUINT, 0 };

  for (guint i = 0; i < plan->passes->len; i++) {
    const CudapipePass *pass = cudapipe_plan_pass (plan, i);
    /* Once a buffer has been filled, every pass of its effect may read it. */
    gboolean reads_buffer = about->buffer && lifetime.first_pass < i &&
        about->link >= pass->first_link && about->link < pass->first_link + pass->n_links;

    if (pass->from == image || pass->to == image || reads_buffer) {
      lifetime.first_pass = MIN (lifetime.first_pass, i);
      lifetime.last_pass = i;
    }
  }
  return lifetime;
}

static gboolean
collide (const Lifetime *one, const Lifetime *other)
{
  return one->first_pass <= other->last_pass && other->first_pass <= one->last_pass &&
      one->start < other->end && other->start < one->end;
}

void
cudapipe_plan_place_temporaries (CudapipePlan *plan)
{
  g_autofree Lifetime *placed = g_new (Lifetime, plan->images->len);
  guint n_placed = 0;

  for (guint number = 0; number < plan->images->len; number++) {
    CudapipeImage *image = cudapipe_plan_image (plan, number);
    guint64 planes[4];
    gint32 pitches[4];

    if (image->kind != CUDAPIPE_IMAGE_TEMPORARY)
      continue;
    gsize size = cudapipe_picture_lay_out (&image->picture, 0, planes, pitches);
    Lifetime lifetime = find_lifetime (plan, number);

    /* The lowest place that is free: after each collision, all the others are tried again. */
    lifetime.end = size;
    for (guint i = 0; i < n_placed;) {
      if (collide (&lifetime, &placed[i])) {
        lifetime.start = placed[i].end;
        lifetime.end = lifetime.start + size;
        i = 0;
      } else {
        i++;
      }
    }
    placed[n_placed++] = lifetime;
    image->offset = lifetime.start;
    plan->scratch_size = MAX (plan->scratch_size, lifetime.end);
  }
}
