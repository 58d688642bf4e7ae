/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One fiber runs a block's threads in a plain loop. Only when a thread has to wait for others does
 * it keep that fiber, and a new one takes over the loop. */
#include "grid.h"

#include "device.h"
#include "fault.h"
#include "fiber.h"

#include <string.h>

#define JUNK 0xa5
#define SHARED_GUARD_BYTES 1024
#define MAX_SLEEP_NS 1000000
#define SHORTEST_SLEEP_US 50

typedef enum {
  AT_BARRIER,
  AT_EXCHANGE
} State;

/* Lives on its own stack, just below the EmuThread. */
typedef struct {
  EmuRegisters registers;
  State state;
  unsigned mask;
  unsigned long long value;
  /* Nanoseconds since the launch, as this thread has experienced them. */
  gint64 clock;
} Fiber;

typedef struct {
  EmuBlock block;
  const EmuLaunch *launch;
  EmuRegisters scheduler;
  CUresult error;
  gint64 started_at, slept_until;

  unsigned n_threads, next_rank, n_waiting;
  EmuIndex next_index;
  EmuTally tally;
  EmuExchange exchange;
  /* By rank. */
  Fiber *waiting[EMU_MAX_THREADS];

  unsigned n_stacks;
  guint8 *stacks[EMU_MAX_THREADS];
} Grid;

static Fiber *
fiber_of (EmuThread *thread)
{
  return (Fiber *) thread - 1;
}

static Grid *
this_grid (void)
{
  return (Grid *) emu_this_thread ()->block;
}

static void
run_threads (void)
{
  EmuThread *thread = emu_this_thread ();
  Fiber *fiber = fiber_of (thread);
  Grid *grid = this_grid ();
  void (*invoke) (void **) = grid->launch->kernel->invoke;
  void **parameters = grid->launch->parameters;

  for (;;) {
    while (grid->next_rank < grid->n_threads) {
      EmuIndex *next = &grid->next_index;

      thread->index.x = next->x;
      thread->index.y = next->y;
      thread->index.z = next->z;
      thread->rank = grid->next_rank++;
      if (++next->x == grid->block.size.x) {
        next->x = 0;
        next->y = (next->y + 1) % grid->block.size.y;
        next->z += next->y == 0;
      }
      fiber->clock = 0;
      invoke (parameters);
    }
    emu_fiber_switch (&fiber->registers, &grid->scheduler);
  }
}

static void
wait_for_others (State state, unsigned mask, unsigned long long value)
{
  EmuThread *thread = emu_this_thread ();
  Fiber *fiber = fiber_of (thread);
  Grid *grid = this_grid ();

  fiber->state = state;
  fiber->mask = mask;
  fiber->value = value;
  grid->waiting[thread->rank] = fiber;
  grid->n_waiting++;
  emu_fiber_switch (&fiber->registers, &grid->scheduler);
}

static EmuTally
barrier (int vote)
{
  wait_for_others (AT_BARRIER, 0, vote != 0);
  return this_grid ()->tally;
}

static const EmuExchange *
exchange (unsigned mask, unsigned long long value)
{
  wait_for_others (AT_EXCHANGE, mask, value);
  return &this_grid ()->exchange;
}

static void
fail (Grid *grid, CUresult error, const char *deed)
{
  g_printerr ("cudapipe-emulator: %s %s\n", grid->launch->title, deed);
  grid->error = error;
}

static void
trap (void)
{
  fail (this_grid (), CUDA_ERROR_LAUNCH_FAILED, "trapped");
  wait_for_others (AT_BARRIER, 0, 0);
}

/* On a GPU all threads sleep at once. So each has its own clock, and the host sleeps only when
 * one of them gets ahead of the rest. */
static gint64
advance_clock (gint64 nanoseconds)
{
  Grid *grid = this_grid ();
  gint64 clock = fiber_of (emu_this_thread ())->clock += nanoseconds;

  if (clock / 1000 > grid->slept_until + SHORTEST_SLEEP_US) {
    grid->slept_until = clock / 1000;
    gint64 early = grid->started_at + grid->slept_until - g_get_monotonic_time ();
    if (early > 0)
      g_usleep (early);
  }
  return clock;
}

static void
sleep_for (unsigned nanoseconds)
{
  advance_clock (MIN (nanoseconds, MAX_SLEEP_NS));
}

/* A cycle is a nanosecond. The steps grow, so that a loop on the clock ends in few turns. */
static long long
read_clock (void)
{
  gint64 step = 100 + fiber_of (emu_this_thread ())->clock / 8;

  return this_grid ()->started_at * 1000 + advance_clock (MIN (step, 10 * MAX_SLEEP_NS));
}

static Fiber *
get_fiber (Grid *grid, unsigned index)
{
  if (index == grid->n_stacks) {
    guint8 *stack = emu_stack_acquire ();
    if (!stack)
      return NULL;

    EmuThread *thread = (EmuThread *) (stack + EMU_THREAD_OFFSET);
    thread->block = &grid->block;
    emu_fiber_prepare (&fiber_of (thread)->registers, stack, fiber_of (thread), run_threads);
    grid->stacks[grid->n_stacks++] = stack;
  }
  return fiber_of ((EmuThread *) (grid->stacks[index] + EMU_THREAD_OFFSET));
}

static void
resume (Grid *grid, unsigned rank)
{
  Fiber *fiber = g_steal_pointer (&grid->waiting[rank]);

  grid->n_waiting--;
  if (grid->error == CUDA_SUCCESS)
    emu_fiber_switch (&grid->scheduler, &fiber->registers);
}

/* The lanes that meet with this mask, or 0 while one that has not exited is elsewhere. */
static unsigned
find_meeting (Fiber *const *warp, unsigned mask)
{
  unsigned lanes = 0;

  for (unsigned lane = 0; lane < EMU_WARP_SIZE; lane++) {
    if (warp[lane] && warp[lane]->state == AT_EXCHANGE && warp[lane]->mask == mask)
      lanes |= 1u << lane;
    else if (warp[lane] && mask >> lane & 1)
      return 0;
  }
  return lanes;
}

static gboolean
complete_exchange (Grid *grid, unsigned rank)
{
  unsigned first = rank - rank % EMU_WARP_SIZE;
  Fiber *const *warp = &grid->waiting[first];
  unsigned lanes = find_meeting (warp, grid->waiting[rank]->mask);

  grid->exchange.lanes = lanes;
  for (unsigned lane = 0; lane < EMU_WARP_SIZE; lane++)
    if (lanes >> lane & 1)
      grid->exchange.values[lane] = warp[lane]->value;
  for (unsigned lane = 0; lane < EMU_WARP_SIZE; lane++)
    if (lanes >> lane & 1)
      resume (grid, first + lane);
  return lanes != 0;
}

/* Every thread that has not exited is waiting. Lets some go on. */
static void
release_threads (Grid *grid)
{
  gboolean exchanging = FALSE, moved = FALSE;
  EmuTally tally = { grid->n_waiting, 0 };

  for (unsigned rank = 0; rank < grid->n_threads; rank++) {
    const Fiber *fiber = grid->waiting[rank];

    if (fiber && fiber->state == AT_EXCHANGE) {
      exchanging = TRUE;
      moved |= complete_exchange (grid, rank);
    } else if (fiber) {
      tally.votes += fiber->value;
    }
  }
  if (exchanging) {
    if (!moved)
      fail (grid, CUDA_ERROR_LAUNCH_FAILED, "waits for a lane of its warp that never comes");
    return;
  }
  grid->tally = tally;
  for (unsigned rank = 0; rank < grid->n_threads; rank++)
    if (grid->waiting[rank])
      resume (grid, rank);
}

static void
run_block (Grid *grid)
{
  grid->next_rank = 0;
  grid->next_index = (EmuIndex){ 0, 0, 0 };
  memset (grid->block.dynamic_shared, JUNK, grid->launch->shared_bytes);

  while (grid->next_rank < grid->n_threads && grid->error == CUDA_SUCCESS) {
    Fiber *fiber = get_fiber (grid, grid->n_waiting);

    if (fiber)
      emu_fiber_switch (&grid->scheduler, &fiber->registers);
    else
      fail (grid, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "found no memory for its threads' stacks");
  }
  while (grid->n_waiting > 0 && grid->error == CUDA_SUCCESS)
    release_threads (grid);
}

static CUresult
run_blocks (gpointer data)
{
  Grid *grid = data;
  EmuIndex *index = &grid->block.index, size = grid->block.grid_size;
  guint8 *guard = (guint8 *) grid->block.dynamic_shared + grid->launch->shared_bytes;

  memset (guard, JUNK, SHARED_GUARD_BYTES);
  for (index->z = 0; index->z < size.z; index->z++)
    for (index->y = 0; index->y < size.y; index->y++)
      for (index->x = 0; index->x < size.x && grid->error == CUDA_SUCCESS; index->x++)
        run_block (grid);
  if (guard[0] != JUNK || memcmp (guard, guard + 1, SHARED_GUARD_BYTES - 1) != 0)
    fail (grid, CUDA_ERROR_ILLEGAL_ADDRESS, "wrote past the end of its dynamic shared memory");
  return grid->error;
}

/* Kernels remember its address, so it lasts as long as the stream's thread. */
static gpointer
get_dynamic_shared (void)
{
  static GPrivate key = G_PRIVATE_INIT (g_free);
  guint8 *block = g_private_get (&key);

  if (!block) {
    block = g_malloc (EMU_ALIGNMENT + EMU_MAX_SHARED_BYTES + SHARED_GUARD_BYTES);
    g_private_set (&key, block);
  }
  return block + -(guintptr) block % EMU_ALIGNMENT;
}

CUresult
emu_grid_run (const EmuLaunch *launch)
{
  EmuIndex size = launch->block_size;
  Grid grid = {
    .block = { .size = size,
        .grid_size = launch->grid_size,
        .dynamic_shared = get_dynamic_shared (),
        .barrier = barrier,
        .exchange = exchange,
        .sleep = sleep_for,
        .read_clock = read_clock,
        .trap = trap },
    .launch = launch,
    .n_threads = size.x * size.y * size.z,
    .started_at = g_get_monotonic_time (),
  };
  CUresult result = emu_fault_catch (run_blocks, &grid, launch->title);

  for (unsigned i = 0; i < grid.n_stacks; i++)
    emu_stack_release (grid.stacks[i]);
  return result;
}
