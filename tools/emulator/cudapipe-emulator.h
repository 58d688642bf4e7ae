/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a test watch and steer the emulated driver. Only the emulator's libcuda.so.1 has these
 * functions, so do not link to them. Look them up instead:
 *
 *   if (cudapipe_emulator_is_active ())
 *     launches = CUDAPIPE_EMULATOR (get_calls) ("cuLaunchKernel");
 *
 * Any thread may call any of them, before or after cuInit. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUDAPIPE_EMULATOR_ALL_DEVICES (-1)

typedef enum {
  /* What is alive now. A primary context is alive while it is retained. */
  CUDAPIPE_EMULATOR_CONTEXTS,
  CUDAPIPE_EMULATOR_STREAMS,
  CUDAPIPE_EMULATOR_EVENTS,
  CUDAPIPE_EMULATOR_MODULES,
  CUDAPIPE_EMULATOR_DEVICE_ALLOCATIONS,
  CUDAPIPE_EMULATOR_PINNED_ALLOCATIONS,
  CUDAPIPE_EMULATOR_REGISTRATIONS,
  CUDAPIPE_EMULATOR_DEVICE_BYTES,
  CUDAPIPE_EMULATOR_PINNED_BYTES,
  CUDAPIPE_EMULATOR_REGISTERED_BYTES,

  /* The rest are totals since the process began. */
  CUDAPIPE_EMULATOR_CONTEXTS_CREATED,
  CUDAPIPE_EMULATOR_PRIMARY_RETAINS,
  CUDAPIPE_EMULATOR_PRIMARY_RELEASES,
  /* Objects and memory that were still alive when their context was destroyed. */
  CUDAPIPE_EMULATOR_LEAKS,
  /* Calls that were refused as misuse. Each also prints its reason on stderr. */
  CUDAPIPE_EMULATOR_REFUSALS,
  /* cuCtxSynchronize, frees, unregistering, and loading or unloading a module. */
  CUDAPIPE_EMULATOR_CONTEXT_WAITS,
  /* Synchronize calls and blocking copies, and those of them that would spin on a GPU: all but
   * the ones on an event or in a context with the BLOCKING_SYNC flag. */
  CUDAPIPE_EMULATOR_HOST_WAITS,
  CUDAPIPE_EMULATOR_SPINNING_WAITS,
  /* Bytes queued for copying. Between devices they are PEER bytes where peer access is enabled,
   * and otherwise BOUNCED, as a driver would take them through the host. */
  CUDAPIPE_EMULATOR_BYTES_TO_DEVICE,
  CUDAPIPE_EMULATOR_BYTES_TO_HOST,
  CUDAPIPE_EMULATOR_BYTES_WITHIN_DEVICE,
  CUDAPIPE_EMULATOR_BYTES_PEER,
  CUDAPIPE_EMULATOR_BYTES_BOUNCED,
  /* The part of TO_DEVICE and TO_HOST whose host side was neither pinned nor registered. */
  CUDAPIPE_EMULATOR_BYTES_PAGEABLE,
  CUDAPIPE_EMULATOR_N_COUNTERS
} CudapipeEmulatorCounter;

/* Each starts from the environment variable of the same name, or else from the value given here. */
typedef enum {
  CUDAPIPE_EMULATOR_DEVICES,        /* 1, from 0 to 16. Set it before cuInit. */
  CUDAPIPE_EMULATOR_SEED,           /* 1: of the delays, for streams created afterwards */
  CUDAPIPE_EMULATOR_DELAY_US,       /* 200: each copy and kernel first waits up to this long */
  CUDAPIPE_EMULATOR_MEMORY_BYTES,   /* 8 GiB, for each device */
  CUDAPIPE_EMULATOR_PEER_ACCESS,    /* 1: the devices can reach each other */
  CUDAPIPE_EMULATOR_DRIVER_VERSION, /* 13000, which is 13.0 */
  CUDAPIPE_EMULATOR_NVRTC_VERSION,  /* 13000 */
  CUDAPIPE_EMULATOR_DEVICE_ARCH,    /* 90, which is compute capability 9.0 */
  CUDAPIPE_EMULATOR_NVRTC_MAX_ARCH, /* 121: the newest architecture that NVRTC knows */
  CUDAPIPE_EMULATOR_PINNABLE_BYTES, /* 16 GiB, pinned and registered together */
  CUDAPIPE_EMULATOR_N_SETTINGS
} CudapipeEmulatorSetting;

#pragma GCC visibility push(default)

int64_t cudapipe_emulator_get_count (CudapipeEmulatorCounter counter, int device);

int64_t cudapipe_emulator_get_setting (CudapipeEmulatorSetting setting);
void cudapipe_emulator_set_setting (CudapipeEmulatorSetting setting, int64_t value);

/* How often a driver or NVRTC function was called, or all of them for NULL. Here and below, a
 * suffix such as _v2 makes no difference. */
int64_t cudapipe_emulator_get_calls (const char *function);

/* The sorted names of the functions called so far, with no suffix. Free with g_strfreev(). */
char **cudapipe_emulator_list_calls (void);

/* Makes the nth call of the function from now (1 is the next, 0 cancels) return a CUresult or an
 * nvrtcResult. That call does nothing, unless it frees, destroys, releases or pops: those still
 * take effect, so that a leak after an injected failure is always the caller's. */
void cudapipe_emulator_fail_call (const char *function, int64_t nth, int error);

/* While paused, no stream starts a copy, a kernel or a host function. */
void cudapipe_emulator_pause (void);
void cudapipe_emulator_resume (void);

#pragma GCC visibility pop

static inline void *
cudapipe_emulator_find (const char *symbol)
{
  void *driver = dlopen ("libcuda.so.1", RTLD_LAZY);
  return driver ? dlsym (driver, symbol) : NULL;
}

/* Whether this process's libcuda.so.1 is the emulator. It does not initialise CUDA. */
static inline int
cudapipe_emulator_is_active (void)
{
  return cudapipe_emulator_find ("cudapipe_emulator_get_count") != NULL;
}

#define CUDAPIPE_EMULATOR(name) \
  ((__typeof__ (&cudapipe_emulator_##name)) cudapipe_emulator_find ("cudapipe_emulator_" #name))

#ifdef __cplusplus
}
#endif
