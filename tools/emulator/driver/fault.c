/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a kernel's bad access into the error that a GPU would give. */
#include "fault.h"

#include <setjmp.h>
#include <signal.h>

#define STACK_SIZE (256 * 1024)

struct _EmuFaultStack {
  stack_t previous;
  guint8 bytes[STACK_SIZE];
};

/* The compiler's alignment checks end in an illegal instruction, or on Arm in a breakpoint. */
static const struct {
  int signal;
  CUresult error;
  const char *deed;
} faults[] = {
  { SIGSEGV, CUDA_ERROR_ILLEGAL_ADDRESS, "used an illegal address" },
  { SIGBUS, CUDA_ERROR_ILLEGAL_ADDRESS, "used an illegal address" },
  { SIGILL, CUDA_ERROR_MISALIGNED_ADDRESS, "used a misaligned address" },
  { SIGTRAP, CUDA_ERROR_MISALIGNED_ADDRESS, "used a misaligned address" },
  { SIGFPE, CUDA_ERROR_LAUNCH_FAILED, "divided an integer by zero" },
};

static struct sigaction previous_actions[G_N_ELEMENTS (faults)];

/* A pthread key is safe to read in a handler on any thread. A dlopen'ed __thread may allocate. */
static pthread_key_t landing_key;

static void
on_fault (int number, siginfo_t *info, void *machine)
{
  sigjmp_buf *landing = pthread_getspecific (landing_key);
  int fault = 0;

  while (faults[fault].signal != number)
    fault++;
  if (landing)
    siglongjmp (*landing, fault + 1);

  const struct sigaction *previous = &previous_actions[fault];
  if (previous->sa_handler == SIG_DFL || previous->sa_handler == SIG_IGN) {
    sigaction (number, previous, NULL);
    raise (number);
  } else if (previous->sa_flags & SA_SIGINFO) {
    previous->sa_sigaction (number, info, machine);
  } else {
    previous->sa_handler (number);
  }
}

static void
install_handlers (void)
{
  /* With nothing blocked in the handler, leaving it needs no signal mask to be restored. */
  struct sigaction action = { .sa_sigaction = on_fault,
    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };

  pthread_key_create (&landing_key, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (faults); i++)
    sigaction (faults[i].signal, &action, &previous_actions[i]);
}

EmuFaultStack *
emu_fault_stack_new (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  EmuFaultStack *stack = g_new (EmuFaultStack, 1);
  sigset_t handled;

  pthread_once (&once, install_handlers);
  sigaltstack (&(stack_t){ .ss_sp = stack->bytes, .ss_size = STACK_SIZE }, &stack->previous);
  sigemptyset (&handled);
  for (guint i = 0; i < G_N_ELEMENTS (faults); i++)
    sigaddset (&handled, faults[i].signal);
  pthread_sigmask (SIG_UNBLOCK, &handled, NULL);
  return stack;
}

void
emu_fault_stack_free (EmuFaultStack *stack)
{
  sigaltstack (&stack->previous, NULL);
  g_free (stack);
}

CUresult
emu_fault_catch (CUresult (*function) (gpointer data), gpointer data, const char *what)
{
  sigjmp_buf landing;
  int fault = sigsetjmp (landing, 0);

  if (fault) {
    pthread_setspecific (landing_key, NULL);
    g_printerr ("cudapipe-emulator: %s %s\n", what, faults[fault - 1].deed);
    return faults[fault - 1].error;
  }
  pthread_setspecific (landing_key, &landing);
  CUresult result = function (data);
  pthread_setspecific (landing_key, NULL);
  return result;
}
