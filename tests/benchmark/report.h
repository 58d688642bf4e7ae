/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints what the current row finds, and keeps it for the JSON file. Any process may call. */
#pragma once

#include <glib.h>

typedef enum {
  AT_LEAST,
  AT_MOST,
} Bound;

/* Before the first fork. */
void report_open (void);
gboolean report_save (const char *path, GError **error);

void report_begin_row (const char *name, const char *about);

/* While quiet, figures and notes only go to the JSON file. */
void report_set_quiet (gboolean quiet);

/* `who` is "ours", "stock", "link" and the like. NAN is something that could not be measured. */
void report_figure (const char *who, const char *what, double value, const char *unit);
/* The same for a figure that sums up many samples. `spread` comes from spread_of. */
void report_with_spread (
    const char *who, const char *what, double value, double spread, const char *unit);
void report_target (const char *what, double value, Bound bound, double target);
void report_note (const char *what, const char *format, ...) G_GNUC_PRINTF (2, 3);
void report_failure (const char *row, const char *cause);

/* Reports the row as failed and ends its process. The next row starts in a new one. */
G_NORETURN void fail_row (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Takes `fault`, which may be NULL. Our wrong pixels fail the row; stock's are noted beside its
 * figures. */
void report_fault (const char *elements, gboolean stock, char *fault);

/* Sorts the doubles in `values`. NAN if there are none. */
double percentile (GArray *values, double percent);
/* Half the distance from the 10th percentile to the 90th. It sorts too. NAN for under two. */
double spread_of (GArray *values);
