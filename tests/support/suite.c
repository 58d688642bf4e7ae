/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/suite.h"

#include <dlfcn.h>
#include <sys/mman.h>

#define TIMEOUT_SECONDS 300
#define SKIP_REASON_SIZE 256

static const Test *current;
static char *skip_reason; /* shared with the test's process */

void
skip_test (const char *reason)
{
  g_strlcpy (skip_reason, reason, SKIP_REASON_SIZE);
  _exit (0);
}

gboolean
on_emulator (void)
{
  void *driver = dlopen ("libcuda.so.1", RTLD_NOW | RTLD_NODELETE);

  if (!driver)
    skip_test ("there is no CUDA driver; use cudapipe-emulate");
  return dlsym (driver, "cudapipe_emulator_get_count") != NULL;
}

void
require_emulator (void)
{
  if (!on_emulator ())
    skip_test ("needs the emulator");
}

void
require_gpu (void)
{
  if (on_emulator ())
    skip_test ("needs a GPU");
}

void
require_leave_to_fault (void)
{
  if (!on_emulator () && g_strcmp0 (g_getenv ("CUDAPIPE_TEST_FAULT_THE_GPU"), "1") != 0)
    skip_test ("makes a kernel fault, so it runs on the emulator only");
}

void
require_element (const char *factory)
{
  g_autoptr (GstElementFactory) found = gst_element_factory_find (factory);
  if (!found)
    skip_test (g_strdup_printf ("needs the element %s", factory));
}

void
hide_emulated_nvrtc (void)
{
  const char *chosen = g_getenv ("GST_CUDA_NVRTC_LIBNAME");

  if (chosen && strstr (chosen, "emulated")) {
    g_unsetenv ("GST_CUDA_NVRTC_LIBNAME");
    g_unsetenv ("LD_LIBRARY_PATH");
  }
}

/* A failed assertion leaves pipelines running, and gst_deinit would wait for them until the
 * timeout.
 */
static void
leave_at_once_on_failure (int status, void *test_process)
{
  if (status != 0 && getpid () == GPOINTER_TO_INT (test_process))
    _exit (status);
}

static void (*clean_up) (void);

void
after_test (void (*function) (void))
{
  clean_up = function;
}

GST_START_TEST (run_current)
{
  on_exit (leave_at_once_on_failure, GINT_TO_POINTER (getpid ()));
  current->run ();
  if (clean_up)
    clean_up ();
}
GST_END_TEST

static gboolean
is_selected (const char *name, int argc, char **argv)
{
  for (int i = 1; i < argc; i++) {
    if (g_pattern_match_simple (argv[i], name))
      return TRUE;
  }
  return argc == 1;
}

static gboolean
run_one (const Test *test, guint number)
{
  Suite *suite = suite_create (test->name);
  TCase *tcase = tcase_create (test->name);

  current = test;
  skip_reason[0] = '\0';
  tcase_set_timeout (tcase, TIMEOUT_SECONDS);
  tcase_add_test (tcase, run_current);
  suite_add_tcase (suite, tcase);

  SRunner *runner = srunner_create (suite);
  srunner_run_all (runner, CK_SILENT);
  gboolean passed = srunner_ntests_failed (runner) == 0;
  g_print ("%s %u %s%s%s\n", passed ? "ok" : "not ok", number, test->name,
      passed && *skip_reason ? " # SKIP " : "", passed ? skip_reason : "");
  if (!passed) {
    TestResult **failures = srunner_failures (runner);
    g_printerr ("%s: %s:%d: %s\n", test->name, tr_lfile (failures[0]), tr_lno (failures[0]),
        tr_msg (failures[0]));
    free (failures);
  }
  srunner_free (runner);
  return passed;
}

int
run_tests (const Test *tests, guint n_tests, int argc, char **argv)
{
  gboolean passed = TRUE;
  guint n_run = 0;

  gst_check_init (NULL, NULL);
  skip_reason =
      mmap (NULL, SKIP_REASON_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert (skip_reason != MAP_FAILED);

  for (guint i = 0; i < n_tests; i++) {
    if (is_selected (tests[i].name, argc, argv))
      passed &= run_one (&tests[i], ++n_run);
  }
  g_print ("1..%u\n", n_run);
  return passed ? 0 : 1;
}
