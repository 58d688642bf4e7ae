/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulator must notice the mistakes that it exists to catch. */
#include "support/driver-calls.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define SIZE 4096
#define COUNT(name) \
  CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_##name, CUDAPIPE_EMULATOR_ALL_DEVICES)
#define SET(name, value) CUDAPIPE_EMULATOR (set_setting) (CUDAPIPE_EMULATOR_##name, value)

static CUcontext
start (void)
{
  require_emulator ();
  SET (DEVICES, 2);
  return enter_primary_context (0);
}

static CUstream
new_stream (unsigned flags)
{
  CUstream stream;

  assert_cuda (cuStreamCreate, &stream, flags);
  return stream;
}

static CUevent
new_event (unsigned flags)
{
  CUevent event;

  assert_cuda (cuEventCreate, &event, flags);
  return event;
}

static guint8 *
new_pinned (gsize size)
{
  void *memory;

  assert_cuda (cuMemHostAlloc, &memory, size, CU_MEMHOSTALLOC_PORTABLE);
  return memory;
}

static gpointer
allocate_on_this_thread (gpointer context)
{
  CUdeviceptr memory;

  if (context)
    assert_cuda (cuCtxPushCurrent, context);
  return GINT_TO_POINTER (CUDA (cuMemAlloc) (&memory, SIZE));
}

static void
a_missing_guard_is_seen (void)
{
  CUcontext context = start ();

  gpointer guarded = g_thread_join (g_thread_new (NULL, allocate_on_this_thread, context));
  gpointer unguarded = g_thread_join (g_thread_new (NULL, allocate_on_this_thread, NULL));
  assert_equals_int (GPOINTER_TO_INT (guarded), CUDA_SUCCESS);
  assert_equals_int (GPOINTER_TO_INT (unguarded), CUDA_ERROR_INVALID_CONTEXT);
  assert_equals_int (COUNT (REFUSALS), 1);
}

/* One stream writes numbered frames, and another reads them. */
static int
count_wrong_frames (CUstream writer, CUstream reader, gboolean fenced)
{
  CUdeviceptr frame = allocate_on_device (SIZE);
  CUevent written = new_event (0);
  guint8 *result = new_pinned (SIZE);
  int wrong = 0;

  SET (DELAY_US, 2000);
  for (int number = 1; number <= 100; number++) {
    assert_cuda (cuMemsetD8Async, frame, number, SIZE, writer);
    if (fenced) {
      assert_cuda (cuEventRecord, written, writer);
      assert_cuda (cuStreamWaitEvent, reader, written, 0);
    }
    assert_cuda (cuMemcpyDtoHAsync, result, frame, SIZE, reader);
    assert_equals_int (CUDA (cuCtxSynchronize) (), CUDA_SUCCESS);
    wrong += result[0] != number || result[SIZE - 1] != number;
  }
  return wrong;
}

static void
a_missing_fence_wait_is_seen (void)
{
  start ();
  CUstream writer = new_stream (CU_STREAM_NON_BLOCKING),
           reader = new_stream (CU_STREAM_NON_BLOCKING);

  assert_equals_int (count_wrong_frames (writer, reader, TRUE), 0);
#ifndef __SANITIZE_THREAD__ /* which would report this race itself */
  fail_unless (count_wrong_frames (writer, reader, FALSE) > 0);
#endif
}

static void
the_null_stream_orders_only_blocking_streams (void)
{
  start ();
  CUstream blocking = new_stream (0), non_blocking = new_stream (CU_STREAM_NON_BLOCKING);

  assert_equals_int (count_wrong_frames (blocking, NULL, FALSE), 0);
  assert_equals_int (count_wrong_frames (CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, FALSE), 0);

  CUDAPIPE_EMULATOR (pause) ();
  assert_cuda (cuMemsetD8Async, allocate_on_device (SIZE), 0, SIZE, non_blocking);
  assert_cuda (cuStreamSynchronize, NULL);
  assert_cuda_fails (NOT_READY, cuStreamQuery, non_blocking);
  CUDAPIPE_EMULATOR (resume) ();
  assert_cuda (cuStreamSynchronize, non_blocking);
}

static void
pinned_memory_is_read_late_and_pageable_at_once (void)
{
  start ();
  CUstream stream = new_stream (CU_STREAM_NON_BLOCKING);
  CUdeviceptr memory = allocate_on_device (3);
  guint8 *pinned = new_pinned (1), pageable = 1, registered = 1, result[3];

  assert_cuda (cuMemHostRegister, &registered, 1, 0);
  assert_cuda_fails (HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister, &registered, 1, 0);
  *pinned = 1;
  CUDAPIPE_EMULATOR (pause) ();
  assert_cuda (cuMemcpyHtoDAsync, memory, pinned, 1, stream);
  assert_cuda (cuMemcpyHtoDAsync, memory + 1, &registered, 1, stream);
  assert_cuda (cuMemcpyHtoDAsync, memory + 2, &pageable, 1, stream);
  *pinned = registered = pageable = 2;
  CUDAPIPE_EMULATOR (resume) ();
  assert_cuda (cuMemcpyDtoHAsync, result, memory, 3, stream);

  fail_unless (memcmp (result, "\2\2\1", 3) == 0);
  assert_equals_int (COUNT (BYTES_TO_DEVICE), 3);
  assert_equals_int (COUNT (BYTES_TO_HOST), 3);
  assert_equals_int (COUNT (BYTES_PAGEABLE), 4);
}

static void
copies_check_kind_and_bounds (void)
{
  start ();
  CUdeviceptr memory = allocate_on_device (SIZE);
  guint8 *pinned = new_pinned (SIZE);
  CUDA_MEMCPY2D rows = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
    .srcDevice = memory,
    .srcPitch = 1024,
    .dstMemoryType = CU_MEMORYTYPE_HOST,
    .dstHost = pinned,
    .dstPitch = 8,
    .WidthInBytes = 8,
    .Height = 4 };

  assert_cuda (cuMemcpy2D, &rows);
  fail_if (pinned[0] == 0, "fresh memory should hold junk");
  rows.Height = 5;
  assert_cuda_fails (INVALID_VALUE, cuMemcpy2D, &rows);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyHtoD, memory + 1, pinned, SIZE);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyDtoH, pinned + 1, memory, SIZE);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyDtoD, memory, (guintptr) pinned, 1);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyHtoD, memory, (void *) memory, 1);
  assert_cuda (cuMemFree, memory);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyDtoH, pinned, memory, 1);
  assert_cuda_fails (INVALID_VALUE, cuMemFree, memory);
}

static void
the_host_cannot_touch_device_memory (void)
{
  start ();
  if (pkey_alloc (0, 0) < 0)
    skip_test ("this CPU has no memory protection keys");
  const volatile guint8 *memory = (guint8 *) allocate_on_device (SIZE);
  int status;

  if (fork () == 0) {
    signal (SIGSEGV, _exit);
    _exit (*memory * 0);
  }
  fail_unless (wait (&status) > 0);
  assert_equals_int (WEXITSTATUS (status), SIGSEGV);
}

static void
another_contexts_objects_are_refused (void)
{
  start ();
  CUstream stream = new_stream (0);
  CUevent event = new_event (0);
  CUdeviceptr memory = allocate_on_device (SIZE);

  enter_primary_context (1);
  CUdeviceptr own = allocate_on_device (SIZE);
  assert_cuda_fails (INVALID_HANDLE, cuMemsetD8Async, own, 0, SIZE, stream);
  assert_cuda_fails (INVALID_HANDLE, cuEventRecord, event, NULL);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyDtoD, own, memory, SIZE);
  assert_cuda_fails (INVALID_VALUE, cuMemFree, memory);
  assert_cuda (cuStreamWaitEvent, NULL, event, 0);
}

static void
peer_copies_bounce_without_peer_access (void)
{
  CUcontext source = start ();
  CUdeviceptr from = allocate_on_device (SIZE);
  guint8 result;

  assert_cuda (cuMemsetD8, from, 7, SIZE);
  assert_cuda (cuStreamSynchronize, NULL);
  CUcontext target = enter_primary_context (1);
  CUdeviceptr to = allocate_on_device (SIZE);

  SET (PEER_ACCESS, 0);
  assert_cuda_fails (PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess, source, 0);
  assert_cuda (cuMemcpyPeerAsync, to, target, from, source, 10, NULL);
  SET (PEER_ACCESS, 1);
  assert_cuda (cuCtxEnablePeerAccess, source, 0);
  assert_cuda (cuMemcpyPeerAsync, to, target, from, source, SIZE, NULL);
  assert_cuda_fails (INVALID_VALUE, cuMemcpyPeerAsync, to, source, from, target, SIZE, NULL);

  assert_cuda (cuMemcpyDtoH, &result, to + SIZE - 1, 1);
  assert_equals_int (result, 7);
  assert_equals_int (COUNT (BYTES_BOUNCED), 10);
  assert_equals_int (COUNT (BYTES_PEER), SIZE);
}

static void
leaks_are_counted (void)
{
  CUcontext context = start ();

  new_stream (0);
  allocate_on_device (SIZE);
  assert_cuda (cuEventDestroy, new_event (0));
  assert_equals_int (COUNT (STREAMS), 1);
  assert_equals_int (COUNT (EVENTS), 0);
  assert_equals_int (CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_DEVICE_BYTES, 0), SIZE);
  assert_equals_int (CUDAPIPE_EMULATOR (get_count) (CUDAPIPE_EMULATOR_DEVICE_BYTES, 1), 0);

  assert_cuda (cuDevicePrimaryCtxRelease, 0);
  assert_equals_int (COUNT (LEAKS), 2);
  assert_equals_int (COUNT (CONTEXTS), 0);
  assert_equals_int (COUNT (DEVICE_BYTES), 0);
  assert_cuda_fails (CONTEXT_IS_DESTROYED, cuCtxPushCurrent, context);
  assert_cuda_fails (INVALID_CONTEXT, cuDevicePrimaryCtxRelease, 0);
}

static void
costly_waits_are_counted (void)
{
  start ();

  assert_cuda (cuEventSynchronize, new_event (CU_EVENT_BLOCKING_SYNC));
  assert_equals_int (COUNT (SPINNING_WAITS), 0);
  assert_cuda (cuEventSynchronize, new_event (0));
  assert_cuda (cuStreamSynchronize, NULL);
  assert_equals_int (COUNT (SPINNING_WAITS), 2);
  assert_equals_int (COUNT (HOST_WAITS), 3);
  assert_equals_int (COUNT (CONTEXT_WAITS), 0);
  assert_cuda (cuMemFree, allocate_on_device (SIZE));
  assert_equals_int (COUNT (CONTEXT_WAITS), 1);
}

static void
memory_runs_out_at_the_limit (void)
{
  CUdeviceptr memory;

  start ();
  SET (MEMORY_BYTES, SIZE);
  CUdeviceptr all = allocate_on_device (SIZE);
  assert_cuda_fails (OUT_OF_MEMORY, cuMemAlloc, &memory, 1);
  assert_cuda (cuMemFree, all);
  assert_cuda (cuMemAlloc, &memory, 1);
  assert_equals_int (memory % 512, 0);
}

static void
the_nth_call_can_fail (void)
{
  CUdeviceptr memory;

  start ();
  CUDAPIPE_EMULATOR (fail_call) ("cuMemAlloc", 2, CUDA_ERROR_UNKNOWN);
  CUDAPIPE_EMULATOR (fail_call) ("cuMemFree_v2", 1, CUDA_ERROR_UNKNOWN);
  assert_cuda (cuMemAlloc, &memory, 1);
  assert_cuda_fails (UNKNOWN, cuMemAlloc, &memory, 1);
  assert_cuda (cuMemAlloc, &memory, 1);
  assert_cuda_fails (UNKNOWN, cuMemFree, memory);
  assert_equals_int (COUNT (DEVICE_ALLOCATIONS), 1);
  assert_equals_int (CUDAPIPE_EMULATOR (get_calls) ("cuMemAlloc"), 3);

  g_auto (GStrv) names = CUDAPIPE_EMULATOR (list_calls) ();
  g_autofree char *list = g_strjoinv (" ", names);
  assert_equals_string (
      list, "cuCtxPushCurrent cuDevicePrimaryCtxRetain cuInit cuMemAlloc cuMemFree");
}

static void
call_cuda (void *result)
{
  *(CUresult *) result = CUDA (cuStreamQuery) (NULL);
}

static void
host_functions_may_not_call_cuda (void)
{
  CUresult result = CUDA_SUCCESS;

  start ();
  assert_cuda (cuLaunchHostFunc, NULL, call_cuda, &result);
  assert_cuda (cuStreamSynchronize, NULL);
  assert_equals_int (result, CUDA_ERROR_NOT_PERMITTED);
}

TEST_MAIN (TEST (a_missing_guard_is_seen), TEST (a_missing_fence_wait_is_seen),
    TEST (the_null_stream_orders_only_blocking_streams),
    TEST (pinned_memory_is_read_late_and_pageable_at_once), TEST (copies_check_kind_and_bounds),
    TEST (the_host_cannot_touch_device_memory), TEST (another_contexts_objects_are_refused),
    TEST (peer_copies_bounce_without_peer_access), TEST (leaks_are_counted),
    TEST (costly_waits_are_counted), TEST (memory_runs_out_at_the_limit),
    TEST (the_nth_call_can_fail), TEST (host_functions_may_not_call_cuda))
