/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Trials that each get a new process, with every cache off and the choice of kernels left to the
 * element, as on a user's first run. Only a row that starts CUDA itself can have them. */
#pragma once

#include <glib.h>

/* Runs in the new process, where GStreamer has started and CUDA has not. It prepares, calls
 * trial_wait_for_turn, and then measures. */
typedef void (*Trial) (guint index, gconstpointer data, double *figures);

/* Starting CUDA is slow, so several processes prepare at once. This returns once the others are
 * idle, and they stay so until this trial has ended. */
void trial_wait_for_turn (void);

/* Gives `n_figures` for each trial in turn. They are NAN for a trial that failed or hung, which
 * adds to `n_failed` and spares the rest. */
double *run_trials (
    Trial trial, gconstpointer data, guint n_trials, guint n_figures, guint *n_failed);

/* Fails the row if any did. */
void fail_row_for_trials (guint n_failed);

/* How many of a row's variants --jobs allows. */
guint variants_allowed (guint n_variants);
/* The index of the largest, where NAN is the largest of all. */
guint find_worst (const double *figures, guint count);
