/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A conversion in the words that --convert takes, timed beside the stock converter where that can
 * do the same. */
#pragma once

#include "conversion.h"

typedef struct {
  char *text; /* "IN ! PROPERTIES ! OUT", with the benchmark's own folders left out */
  char *in, *out, *elements, *stock_elements;
  Conversion conversion; /* which may be adjusted before it is measured */
  gboolean checks_patches;

  /* Once it has been measured. */
  ConversionResult result;
  KernelTime stock_time; /* its seconds are NAN if stock cannot do it */
  char *stock_fault;

  ConversionRun *run, *stock_run;
} Job;

/* It expects flat colours to stay, and takes the crop and the direction from `properties`. */
Job *job_new (const char *in, const char *properties, const char *out);
void job_free (Job *job);
/* An array that owns its jobs. */
GPtrArray *job_array_new (void);

/* Fills the caches, on all cores. A job that cannot run is left to fail when it is measured. */
void jobs_compile (GPtrArray *jobs);

/* Prepares several at a time, and times each while the GPU has nothing else to do. */
void jobs_measure (GPtrArray *jobs, gboolean with_stock);

/* Its figures on one line, after `label` if there is one. */
void job_report (const Job *job, const char *label);
/* Our time, stock's and the floor, each as a figure named `what`. */
void job_report_times (const Job *job, const char *what);
/* What went wrong with a measured job, or NULL. */
const char *job_fault (const Job *job);
