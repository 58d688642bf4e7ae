/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the emulator has counted. On a GPU, assertions about counts do nothing. */
#pragma once

#include "support/suite.h"

#include <cudapipe-emulator.h>
#include <cudapipe/cudapipe.h>

/* Both give 0 on a GPU. */
#define COUNT(counter) ledger_count (CUDAPIPE_EMULATOR_##counter)
gint64 ledger_count (CudapipeEmulatorCounter counter);
gint64 ledger_calls (const char *function);

#define assert_counted(condition) fail_unless (!on_emulator () || (condition), "not " #condition)

/* No CUDA object is alive, none has leaked, and no call was refused. */
void assert_nothing_left (void);
/* Skips if there is no driver, and has assert_nothing_left run when the test ends. */
void audit_at_exit (void);
/* The same, and keeps the first GPU's context until then: making one is slow. */
CudapipeContext *shared_context (void);

/* `usual`, or `full` with CUDAPIPE_TEST_LONG=1. */
guint test_length (guint usual, guint full);
/* CUDAPIPE_TEST_SEED, or 1. The emulator's delays follow it too. */
guint32 test_seed (void);
