/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exit, fork and Ctrl-C while other threads are inside the real NVRTC. Each trial is a process that
 * has not loaded it yet. LIFE_TRIALS makes a longer run. */
#include "compiler/compiler.h"
#include "support/suite.h"

#include <signal.h>
#include <sys/wait.h>

#define OWN_STATUS 42
#define NO_NVRTC_STATUS 77
#define HANG_SECONDS 30
#define N_THREADS 2
#define N_FORKS 20
#define SOURCE "extern \"C\" __global__ void k (float *a) { *a = powf (sinf (*a), a[%d]); }\n"

static const CudapipeTarget target = { 80, 13000 };
static pthread_t compilers[N_THREADS];

static gboolean
compile (int number, GError **error)
{
  g_autofree char *source = g_strdup_printf (SOURCE, number);
  g_autoptr (GBytes) code = cudapipe_compile (source, &target, error);

  return code != NULL;
}

/* As an application might, it gives up at an error. */
static void *
compile_for_ever (void *number)
{
  g_autoptr (GError) error = NULL;

  while (compile (GPOINTER_TO_INT (number), &error))
    continue;
  if (!strstr (error->message, "exits"))
    _exit (strstr (error->message, "needs NVRTC") ? NO_NVRTC_STATUS : 1);
  return NULL;
}

/* An application's own clean-up, which gives the compilers time to trip over NVRTC's. */
static void
linger (void)
{
  g_usleep (30000);
}

static int
await_status (pid_t child)
{
  int status;

  waitpid (child, &status, 0);
  return WIFEXITED (status) ? WEXITSTATUS (status) : -WTERMSIG (status);
}

/* Calls `end` at moments from the loading of NVRTC to some compiles later. */
static void
assert_ends_with (void (*end) (void), int expected)
{
  const char *chosen = g_getenv ("LIFE_TRIALS");
  int n_trials = chosen ? g_ascii_strtoll (chosen, NULL, 10) : 8;

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  skip_test ("a sanitizer has its own work to do at exit");
#endif
  hide_emulated_nvrtc ();
  g_setenv ("CUDAPIPE_CACHE_MIB", "0", TRUE);
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  for (int trial = 1; trial <= n_trials; trial++) {
    gulong delay = 200000.0 * trial * trial / n_trials / n_trials;
    pid_t child = fork ();

    if (child == 0) {
      (void) signal (SIGINT, SIG_DFL);
      (void) signal (SIGALRM, SIG_DFL);
      alarm (HANG_SECONDS);
      (void) atexit (linger);
      for (int i = 0; i < N_THREADS; i++)
        pthread_create (&compilers[i], NULL, compile_for_ever, GINT_TO_POINTER (i));
      g_usleep (delay);
      end ();
    }
    int status = await_status (child);
    if (status == NO_NVRTC_STATUS)
      skip_test ("needs the CUDA Toolkit's NVRTC");
    fail_unless (status == expected, "status %d after %lu microseconds", status, delay);
  }
}

static void
end_by_exit (void)
{
  exit (OWN_STATUS);
}

static void
exit_keeps_its_status (void)
{
  assert_ends_with (end_by_exit, OWN_STATUS);
}

static void *
exit_once_loaded (void *unused)
{
  cudapipe_compiler_is_available (&target, NULL);
  exit (OWN_STATUS);
}

static void
end_by_exit_on_a_thread (void)
{
  pthread_t thread;

  pthread_create (&thread, NULL, exit_once_loaded, NULL);
  pthread_join (thread, NULL);
}

static void
exit_on_another_thread_keeps_its_status (void)
{
  assert_ends_with (end_by_exit_on_a_thread, OWN_STATUS);
}

static void
press_ctrl_c (void)
{
  pthread_kill (compilers[0], SIGINT);
  for (;;)
    pause ();
}

static void
ctrl_c_ends_the_process (void)
{
  assert_ends_with (press_ctrl_c, -SIGINT);
}

static volatile sig_atomic_t interrupted;

static void
note_interrupt (int number)
{
  g_atomic_int_set (&interrupted, TRUE);
}

static void
handle_ctrl_c (void)
{
  (void) signal (SIGINT, note_interrupt);
  g_usleep (20000);
  pthread_kill (compilers[0], SIGINT);
  while (!g_atomic_int_get (&interrupted))
    g_usleep (1000);
  exit (OWN_STATUS);
}

static void
ctrl_c_reaches_the_programs_own_handler (void)
{
  assert_ends_with (handle_ctrl_c, OWN_STATUS);
}

/* Each child asks for the very code that a thread of its parent was compiling. NVRTC holds some of
 * its locks only for moments, so there are many. */
static void
fork_and_compile (void)
{
  g_autoptr (GError) error = NULL;
  pid_t children[N_FORKS];
  int status = OWN_STATUS;

  for (int i = 0; i < N_FORKS; i++) {
    children[i] = fork ();
    if (children[i] == 0) {
      alarm (HANG_SECONDS);
      exit (compile (0, &error) || strstr (error->message, "fork") ? OWN_STATUS : 1);
    }
    g_usleep (3000);
  }
  for (int i = 0; i < N_FORKS && status == OWN_STATUS; i++)
    status = await_status (children[i]);
  exit (status);
}

static void
a_forked_child_compiles_or_is_told_why_not (void)
{
  assert_ends_with (fork_and_compile, OWN_STATUS);
}

TEST_MAIN (TEST (exit_keeps_its_status), TEST (exit_on_another_thread_keeps_its_status),
    TEST (ctrl_c_ends_the_process), TEST (ctrl_c_reaches_the_programs_own_handler),
    TEST (a_forked_child_compiles_or_is_told_why_not))
