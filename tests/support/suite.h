/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs gst-check tests, each in a process of its own, and reports them as TAP, which can show a
 * skip. Arguments, if any, are glob patterns that select tests by name. */
#pragma once

#include <gst/check/check.h>

typedef struct {
  const char *name;
  void (*run) (void);
} Test;

#define TEST(function) \
  { \
#function, function \
  }

#define TEST_MAIN(...) \
  int main (int argc, char **argv) \
  { \
    static const Test tests[] = { __VA_ARGS__ }; \
    return run_tests (tests, G_N_ELEMENTS (tests), argc, argv); \
  }

/* For a call that has just been given `&error`. */
#define assert_ok(call) \
  G_STMT_START \
  { \
    gboolean succeeded = !!(call); \
    fail_unless (succeeded, "%s: %s", #call, error ? error->message : "failed"); \
  } \
  G_STMT_END

#define assert_contains(text, part) \
  fail_unless (strstr (text, part) != NULL, "\"%s\" is not in \"%s\"", part, text)

int run_tests (const Test *tests, guint n_tests, int argc, char **argv);

/* Ends the test as skipped. */
G_NORETURN void skip_test (const char *reason);

gboolean on_emulator (void);
void require_emulator (void);
void require_gpu (void);
/* For a test that makes a kernel fault, which can leave a real GPU unable to draw for anyone. */
void require_leave_to_fault (void);
/* Skips unless this factory exists. */
void require_element (const char *factory);
/* Makes the search for NVRTC pass over the emulator's. The driver stays as it is. */
void hide_emulated_nvrtc (void);

/* Calls it when the test has returned, before leaks are counted. There is room for one. */
void after_test (void (*function) (void));
