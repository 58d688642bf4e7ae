/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a job that finds the planes of the fields in the element's window. */
#include "elements/process/job.h"

gboolean
cudapipe_job_deinterlaces (const CudapipeJob *job)
{
  const CudapipeFieldWindow *window = job->element->window;

  return window && !window->fields[CUDAPIPE_MIDDLE_FIELD]->is_progressive;
}

/* With a crop meta, frames under the same caps can differ in size. */
static gboolean
has_same_layout (const CudapipeJob *job, GstBuffer *buffer)
{
  CudapipeLayout layout;

  return cudapipe_layout_for_buffer (&layout, &job->element->parent.in, buffer, NULL) &&
      layout.width == job->layout.width && layout.height == job->layout.height;
}

/* A buffer that has to be copied is copied once, and not for each window that it is in. */
static CudapipeAccess *
open_held (const CudapipeJob *job, CudapipeHeldBuffer *held, GError **error)
{
  CudapipeAccess *access = cudapipe_access_open (held->usable, &job->layout, GST_MAP_READ, error);

  if (access)
    access = cudapipe_job_make_readable (job, access, error);
  if (access)
    gst_buffer_replace (&held->usable, access->buffer);
  return access;
}

gboolean
cudapipe_job_open_fields (CudapipeJob *job, GError **error)
{
  const CudapipeTimedField *const *fields = job->element->window->fields;

  g_clear_pointer (&job->from, cudapipe_access_close);
  job->fields =
      (CudapipeFieldPlanes){ &job->layout, .parity = fields[CUDAPIPE_MIDDLE_FIELD]->parity };
  for (int i = 0; i < CUDAPIPE_WINDOW_FIELDS; i++) {
    if (!fields[i] || !has_same_layout (job, fields[i]->held->buffer))
      continue;
    if (i > 0 && fields[i - 1] && fields[i - 1]->held == fields[i]->held) {
      job->fields.planes[i] = job->fields.planes[i - 1];
      continue;
    }
    CudapipeAccess *access = open_held (job, fields[i]->held, error);

    if (!access)
      return FALSE;
    if (fields[i]->held == fields[CUDAPIPE_MIDDLE_FIELD]->held)
      job->from = access;
    else
      job->neighbours[job->n_neighbours++] = access;
    job->fields.planes[i] = &access->planes;
  }
  return TRUE;
}
