/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's rows, and the options that all of them follow. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name, *about;
  void (*run) (gconstpointer data);
  gconstpointer data;
  gboolean starts_cuda_itself; /* which only the first rows can do */
  /* Adds the row's jobs to `jobs`, so that those of all rows can be compiled at once. */
  void (*list_jobs) (gconstpointer data, GPtrArray *jobs);
} Row;

typedef struct {
  double seconds; /* of one timed run */
  int shrink;     /* divides frame sizes */
  int most_streams;
  GStrv formats; /* glob patterns, or NULL for all */
  int seed;
  int jobs;    /* of each row that has several, or 0 for the row's own number */
  int timeout; /* of a row, in seconds */
  gboolean verbose;
} Options;

extern Options options;

/* Each ends with an empty row. */
extern const Row startup_rows[], stall_rows[], key_rows[], machine_rows[], transfer_rows[],
    stream_rows[], gl_rows[], mix_rows[], kernel_rows[], sweep_rows[];

/* `text` is "INPUT ! PROPERTIES ! OUTPUT". */
void run_custom_conversion (gconstpointer text);
void list_custom_conversion (gconstpointer text, GPtrArray *jobs);

/* Compiles the jobs of every Row in the GArray `rows`, on all cores. */
void run_warm_up (gconstpointer rows);

/* A length or a count of bytes, after --shrink. */
static inline int
shrunk (int length)
{
  return (length / options.shrink + 1) & ~1;
}

static inline gsize
shrunk_bytes (gsize bytes)
{
  return bytes / options.shrink / options.shrink;
}
