/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversions that are given with --convert. */
#include "job.h"
#include "report.h"
#include "row.h"

#include <math.h>

/* It adds nothing if the text is malformed. */
void
list_custom_conversion (gconstpointer text, GPtrArray *jobs)
{
  g_auto (GStrv) parts = g_strsplit (text, "!", -1);
  guint n_parts = g_strv_length (parts);

  if (n_parts == 2 || n_parts == 3)
    g_ptr_array_add (jobs,
        job_new (g_strstrip (parts[0]), n_parts == 3 ? g_strstrip (parts[1]) : "",
            g_strstrip (parts[n_parts - 1])));
}

void
run_custom_conversion (gconstpointer text)
{
  g_autoptr (GPtrArray) jobs = job_array_new ();

  list_custom_conversion (text, jobs);
  if (jobs->len == 0)
    fail_row ("--convert takes \"IN ! OUT\" or \"IN ! PROPERTIES ! OUT\"");
  jobs_measure (jobs, TRUE);

  const Job *job = jobs->pdata[0];
  const ConversionResult *result = &job->result;
  if (isnan (result->time.seconds))
    fail_row ("%s", result->fault);
  job_report (job, NULL);
  /* The properties may well be meant to move or change the patches. */
  report_note ("flat patches", "%s", result->fault ? result->fault : "unchanged");

  report_set_quiet (TRUE);
  job_report_times (job, "kernel time");
  report_figure ("ours", "launches", result->launches, "a frame");
  report_set_quiet (FALSE);
}
