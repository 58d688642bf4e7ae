/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Forks the trials' processes, and gives them their turns. Each has a socket, on which it sends a
 * byte when it is idle, and waits for one to go on. */
#include "trial.h"

#include "report.h"
#include "row.h"

#include <gst/gst.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each holds a CUDA context while it waits. */
#define PROCESSES_AT_ONCE 12

typedef struct {
  pid_t pid;
  int socket;
} Process;

static int own_socket;

static gboolean
send_byte (int socket)
{
  return send (socket, "", 1, MSG_NOSIGNAL) == 1;
}

static gboolean
receive_byte (int socket)
{
  char byte;
  return recv (socket, &byte, 1, 0) == 1;
}

static void
idle_until_told (void)
{
  alarm (0);
  if (!send_byte (own_socket) || !receive_byte (own_socket))
    _exit (EXIT_FAILURE);
}

/* A trial that hangs must leave the others time to run. */
void
trial_wait_for_turn (void)
{
  idle_until_told ();
  alarm (options.timeout / 4 + 1);
}

static Process
start_process (Trial trial, guint index, gconstpointer data, double *figures)
{
  int sockets[2];
  pid_t pid = socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork () : -1;

  if (pid < 0)
    fail_row ("cannot start a process");
  if (pid > 0) {
    close (sockets[1]);
    return (Process){ pid, sockets[0] };
  }
  own_socket = sockets[1];
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  g_unsetenv ("CUDAPIPE_KERNELS");
  g_setenv ("CUDAPIPE_CACHE_MIB", "0", TRUE);
  /* The driver and NVRTC have a cache of their own. */
  g_setenv ("CUDA_CACHE_DISABLE", "1", TRUE);
  gst_init (NULL, NULL);
  trial (index, data, figures);
  /* Ending a context would disturb the next trial. */
  idle_until_told ();
  _exit (EXIT_SUCCESS);
}

static gboolean
finish_process (const Process *process, guint index)
{
  int status = 0;

  if (waitpid (process->pid, &status, 0) < 0)
    fail_row ("cannot wait for a process");
  close (process->socket);
  if (WIFSIGNALED (status))
    report_note ("a trial failed", "number %u: %s", index + 1,
        WTERMSIG (status) == SIGALRM ? "it hung" : g_strsignal (WTERMSIG (status)));
  return status == 0;
}

double *
run_trials (Trial trial, gconstpointer data, guint n_trials, guint n_figures, guint *n_failed)
{
  gsize size = sizeof (double) * n_trials * n_figures;
  double *shared = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  double *figures = g_malloc (size);

  g_assert (shared != MAP_FAILED);
  for (guint first = 0; first < n_trials; first += PROCESSES_AT_ONCE) {
    guint count = MIN (PROCESSES_AT_ONCE, n_trials - first);
    Process processes[PROCESSES_AT_ONCE];

    for (guint i = 0; i < count; i++)
      processes[i] = start_process (trial, first + i, data, shared + (first + i) * n_figures);
    for (guint i = 0; i < count; i++)
      receive_byte (processes[i].socket);
    for (guint i = 0; i < count; i++) {
      if (send_byte (processes[i].socket))
        receive_byte (processes[i].socket);
    }
    for (guint i = 0; i < count; i++)
      send_byte (processes[i].socket);
    for (guint i = first; i < first + count; i++) {
      gboolean succeeded = finish_process (&processes[i - first], i);

      *n_failed += !succeeded;
      for (guint at = i * n_figures; at < (i + 1) * n_figures; at++)
        figures[at] = succeeded ? shared[at] : NAN;
    }
  }
  munmap (shared, size);
  return figures;
}

void
fail_row_for_trials (guint n_failed)
{
  if (n_failed)
    fail_row ("%u of its trials failed", n_failed);
}

guint
variants_allowed (guint n_variants)
{
  return options.jobs ? MIN (n_variants, (guint) options.jobs) : n_variants;
}

guint
find_worst (const double *figures, guint count)
{
  guint worst = 0;

  for (guint i = 1; i < count; i++) {
    if (isnan (figures[i]) || figures[i] > figures[worst])
      worst = i;
  }
  return worst;
}
