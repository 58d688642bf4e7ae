/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the process's memory, threads, descriptors and CUDA objects. */
#include "support/footprint.h"

#include "support/driver-calls.h"
#include "support/ledger.h"

#include <malloc.h>

#define KIB 1024L
#define MIB (1024 * KIB)

static gint64
count_entries (const char *folder)
{
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  gint64 count = 0;

  while (g_dir_read_name (entries))
    count++;
  return count;
}

/* A sanitizer holds on to freed memory, and finds leaks itself. */
static gint64
measure_resident_bytes (void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return 0;
#else
  g_autofree char *sizes = NULL;

  fail_unless (g_file_get_contents ("/proc/self/statm", &sizes, NULL, NULL));
  return g_ascii_strtoll (strchr (sizes, ' '), NULL, 10) * getpagesize ();
#endif
}

/* A GPU's figure includes other processes, so it counts only in the long runs, which go alone. */
static gint64
measure_gpu_bytes (void)
{
  g_auto (CudapipeGuard) guard = CUDAPIPE_GUARD_INIT;
  size_t unused = 0, total = 0;

  if (!on_emulator () && !test_length (FALSE, TRUE))
    return 0;
  fail_unless (cudapipe_guard_enter (&guard, shared_context (), NULL));
  assert_cuda (cuMemGetInfo, &unused, &total);
  return total - unused;
}

Footprint
measure_footprint (void)
{
  cudapipe_wait_for_cleanup ();
  return (Footprint){
    .heap_bytes = mallinfo2 ().uordblks,
    .resident_bytes = measure_resident_bytes (),
    .gpu_bytes = measure_gpu_bytes (),
    .threads = count_entries ("/proc/self/task"),
    .descriptors = count_entries ("/proc/self/fd"),
    .cuda_objects = COUNT (STREAMS) + COUNT (EVENTS) + COUNT (MODULES) +
        COUNT (DEVICE_ALLOCATIONS) + COUNT (PINNED_ALLOCATIONS) + COUNT (REGISTRATIONS),
  };
}

#define assert_grew_at_most(field, slack) \
  fail_unless (now.field - before->field <= (slack), #field " grew from %ld to %ld", \
      before->field, now.field)

void
assert_flat_since (const Footprint *before, int n_running)
{
  Footprint now = measure_footprint ();

  assert_grew_at_most (heap_bytes, MIB + n_running * 64 * KIB);
  assert_grew_at_most (resident_bytes, 32 * MIB + n_running * 256 * KIB);
  assert_grew_at_most (gpu_bytes, (on_emulator () ? 0 : 4 * MIB) + n_running * 128 * KIB);
  assert_grew_at_most (threads, 8 + n_running * 3);
  assert_grew_at_most (descriptors, 2);
  assert_grew_at_most (cuda_objects, 20 + n_running * 40);
}
