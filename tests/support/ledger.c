/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the emulator's counts, and audits them when a test ends. */
#include "support/ledger.h"

static CudapipeContext *kept_context;

gint64
ledger_count (CudapipeEmulatorCounter counter)
{
  return on_emulator () ? CUDAPIPE_EMULATOR (get_count) (counter, CUDAPIPE_EMULATOR_ALL_DEVICES)
                        : 0;
}

gint64
ledger_calls (const char *function)
{
  return on_emulator () ? CUDAPIPE_EMULATOR (get_calls) (function) : 0;
}

void
assert_nothing_left (void)
{
  cudapipe_wait_for_cleanup ();
  fail_if (COUNT (CONTEXTS) || COUNT (LEAKS) || COUNT (REFUSALS),
      "%ld contexts are alive, with %ld streams, %ld events, %ld modules, and %ld device, %ld "
      "pinned "
      "and %ld registered memories; %ld objects leaked, and %ld calls were refused",
      COUNT (CONTEXTS), COUNT (STREAMS), COUNT (EVENTS), COUNT (MODULES),
      COUNT (DEVICE_ALLOCATIONS), COUNT (PINNED_ALLOCATIONS), COUNT (REGISTRATIONS), COUNT (LEAKS),
      COUNT (REFUSALS));
}

void
audit_at_exit (void)
{
  static gboolean registered;

  if (!registered && on_emulator ())
    atexit (assert_nothing_left);
  registered = TRUE;
}

static void
drop_kept_context (void)
{
  cudapipe_wait_for_cleanup ();
  g_clear_object (&kept_context);
}

CudapipeContext *
shared_context (void)
{
  g_autoptr (GError) error = NULL;

  if (kept_context)
    return kept_context;
  audit_at_exit ();
  assert_ok (kept_context = cudapipe_context_get_for_device (0, &error));
  atexit (drop_kept_context);
  return kept_context;
}

guint
test_length (guint usual, guint full)
{
  return g_strcmp0 (g_getenv ("CUDAPIPE_TEST_LONG"), "1") == 0 ? full : usual;
}

guint32
test_seed (void)
{
  const char *text = g_getenv ("CUDAPIPE_TEST_SEED");
  g_autoptr (GError) error = NULL;
  guint64 seed = 1;

  assert_ok (!text || g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &seed, &error));
  if (on_emulator ())
    CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_SEED, seed);
  return seed;
}
