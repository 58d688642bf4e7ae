/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fibers, on which the threads of a kernel take turns. */
#include "fiber.h"

#include <pthread.h>
#include <sys/mman.h>

#define GUARD_SIZE (64ul * 1024)

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static GQueue spare_stacks;

guint8 *
emu_stack_acquire (void)
{
  pthread_mutex_lock (&spare_lock);
  guint8 *stack = g_queue_pop_head (&spare_stacks);
  pthread_mutex_unlock (&spare_lock);
  if (stack)
    return stack;

  guint8 *mapping = mmap (
      NULL, 2 * EMU_STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return NULL;
  stack = mapping + -(guintptr) mapping % EMU_STACK_SIZE;
  if (mprotect (stack + GUARD_SIZE, EMU_STACK_SIZE - GUARD_SIZE, PROT_READ | PROT_WRITE) == 0)
    return stack;
  munmap (mapping, 2 * EMU_STACK_SIZE);
  return NULL;
}

void
emu_stack_release (guint8 *stack)
{
  pthread_mutex_lock (&spare_lock);
  g_queue_push_head (&spare_stacks, stack);
  pthread_mutex_unlock (&spare_lock);
}

#ifdef __x86_64__

/* swapcontext would make a system call for every thread at every barrier. */
#define SAVED_REGISTERS 6

__asm__(".pushsection .text\n"
        ".globl emu_fiber_switch\n"
        ".hidden emu_fiber_switch\n"
        "emu_fiber_switch:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov (%rsi), %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection");

void
emu_fiber_prepare (EmuRegisters *registers, guint8 *stack, gpointer top, void (*entry) (void))
{
  guintptr *slot = (guintptr *) ((guintptr) top & ~15ul);

  *--slot = 0;
  *--slot = (guintptr) entry;
  *registers = slot - SAVED_REGISTERS;
}

#else

void
emu_fiber_prepare (EmuRegisters *registers, guint8 *stack, gpointer top, void (*entry) (void))
{
  getcontext (registers);
  registers->uc_stack.ss_sp = stack + GUARD_SIZE;
  registers->uc_stack.ss_size = (guint8 *) top - stack - GUARD_SIZE;
  makecontext (registers, entry, 0);
}

void
emu_fiber_switch (EmuRegisters *from, EmuRegisters *to)
{
  swapcontext (from, to);
}

#endif
