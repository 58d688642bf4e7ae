/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a launch and queues it. */
#include "device.h"
#include "grid.h"
#include "memory.h"
#include "module.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PARAMETER_BYTES 32764
#define PARAMETER_ALIGNMENT 64ul

typedef struct {
  EmuLaunch launch;
  gboolean has_foreign_pointer;
} QueuedLaunch;

static void
queued_launch_free (gpointer data)
{
  QueuedLaunch *queued = data;

  for (void **parameter = queued->launch.parameters; *parameter; parameter++)
    free (*parameter);
  g_free (queued->launch.parameters);
  g_free (queued);
}

static CUresult
run_launch (gpointer data)
{
  const QueuedLaunch *queued = data;

  if (queued->has_foreign_pointer) {
    g_printerr ("cudapipe-emulator: %s was given another context's memory\n", queued->launch.title);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  return emu_grid_run (&queued->launch);
}

/* All contexts share the host's address space, so such a pointer would not fault by itself. */
static gboolean
holds_foreign_pointer (void *const *words, gsize size, const EmuContext *context)
{
  for (gsize i = 0; i < size / sizeof *words; i++) {
    const EmuRange *range = words[i] ? emu_range_find (words[i]) : NULL;

    if (range && emu_range_is_on_device (range) &&
        !emu_context_can_reach (context, range->object.context))
      return TRUE;
  }
  return FALSE;
}

static QueuedLaunch *
queued_launch_new (const EmuLaunch *launch, const EmuContext *context)
{
  const unsigned *sizes = launch->kernel->parameter_sizes;
  QueuedLaunch *queued = g_new0 (QueuedLaunch, 1);
  GPtrArray *copies = g_ptr_array_new ();

  for (guint i = 0; sizes[i] > 0; i++) {
    void *copy;

    if (posix_memalign (&copy, PARAMETER_ALIGNMENT, sizes[i]) != 0)
      g_error ("cudapipe-emulator: out of memory");
    g_ptr_array_add (copies, memcpy (copy, launch->parameters[i], sizes[i]));
    queued->has_foreign_pointer |= holds_foreign_pointer (copy, sizes[i], context);
  }
  g_ptr_array_add (copies, NULL);
  queued->launch = *launch;
  queued->launch.parameters = g_ptr_array_free (copies, FALSE);
  return queued;
}

static gboolean
fits (EmuIndex size, EmuIndex limit)
{
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y &&
      size.z <= limit.z;
}

static CUresult
check_launch (const EmuLaunch *launch, const EmuFunction *function)
{
  EmuIndex grid = launch->grid_size, block = launch->block_size;
  unsigned max_threads = MIN (launch->kernel->max_threads, EMU_MAX_THREADS);
  gsize parameter_bytes = 0;

  if (!fits (grid, (EmuIndex){ G_MAXINT, EMU_MAX_GRID_YZ, EMU_MAX_GRID_YZ }))
    return EMU_REFUSE (
        CUDA_ERROR_INVALID_VALUE, "a grid of %ux%ux%u is out of range", grid.x, grid.y, grid.z);
  if (!fits (block, (EmuIndex){ EMU_MAX_THREADS, EMU_MAX_THREADS, EMU_MAX_BLOCK_Z }) ||
      block.x * block.y * block.z > max_threads)
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "%s takes 1 to %u threads, not %ux%ux%u",
        launch->title, max_threads, block.x, block.y, block.z);
  if (launch->shared_bytes > (unsigned) function->max_dynamic_shared_bytes)
    return EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "%s may have %d bytes of shared memory, not %u",
        launch->title, function->max_dynamic_shared_bytes, launch->shared_bytes);
  for (guint i = 0; launch->kernel->parameter_sizes[i] > 0; i++) {
    EMU_REQUIRE (launch->parameters && launch->parameters[i]);
    parameter_bytes += launch->kernel->parameter_sizes[i];
  }
  EMU_REQUIRE (parameter_bytes <= MAX_PARAMETER_BYTES);
  return CUDA_SUCCESS;
}

CUresult
cuLaunchKernel (CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
    CUstream stream_handle, void **parameters, void **extra)
{
  EmuFunction *function;
  EmuStream *stream;

  EMU_BEGIN (EMU_NEEDS_CONTEXT);
  if (extra)
    return EMU_REFUSE (CUDA_ERROR_NOT_SUPPORTED, "`extra` is not emulated: use kernelParams");
  EMU_TRY (emu_function_find (handle, call.context, &function));
  EMU_TRY (emu_stream_find (stream_handle, call.context, &stream));

  EmuLaunch launch = { function->kernel, function->title, { grid_x, grid_y, grid_z },
    { block_x, block_y, block_z }, shared_bytes, parameters };
  EMU_TRY (check_launch (&launch, function));
  emu_stream_queue (
      stream, run_launch, queued_launch_new (&launch, call.context), queued_launch_free);
  return CUDA_SUCCESS;
}
