/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the driver, notices a fork, and turns the driver's results into errors that name the cause.
 */
#include "cuda/driver.h"

#include "cuda/debug.h"

#include <dlfcn.h>
#include <gst/cuda/gstcudaloader.h>
#include <pthread.h>

#define DRIVER_LIBRARY "libcuda.so.1"
#define WITHOUT_A_GPU "To run with no GPU, start the command through cudapipe-emulate."
#define AFTER_A_FORK \
  "CUDA does not survive fork. Fork before the first pipeline, or exec in the child. In Python, " \
  "use the start method \"spawn\"."
#define MAX_SUSPECTS 3

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-driver", "CUDA driver calls")

CudapipeDriver cudapipe_driver;

static void *library;
static int n_loading, loaded, faulted; /* atomic */
G_LOCK_DEFINE_STATIC (loaded);

static const char *suspects[MAX_SUSPECTS + 1]; /* the most recent first */
G_LOCK_DEFINE_STATIC (suspects);

static gboolean
load_function (const char *symbol, gpointer *function, GError **error)
{
  *function = dlsym (library, symbol);
  return *function ||
      CUDAPIPE_FAIL (error, UNAVAILABLE,
          "The NVIDIA driver is too old: " DRIVER_LIBRARY " has no %s.", symbol);
}

/* Our allocator is a subclass of libgstcuda's, whose structures changed in 1.24. */
static gboolean
check_gstreamer (GError **error)
{
  guint major, minor, micro, nano;

  gst_version (&major, &minor, &micro, &nano);
  return (minor >= 24) == GST_CHECK_VERSION (1, 24, 0) ||
      CUDAPIPE_FAIL (error, UNAVAILABLE,
          "gst-cudapipe was built for GStreamer %d.%d, and cannot run with %u.%u. Build it again.",
          GST_VERSION_MAJOR, GST_VERSION_MINOR, major, minor);
}

static gboolean
load (GError **error)
{
  static const struct {
    const char *symbol;
    gpointer *function;
  } functions[] = {
#define LIST_FUNCTION(name, suffix) { #name suffix, (gpointer *) &cudapipe_driver.name },
    CUDAPIPE_DRIVER_FUNCTIONS (LIST_FUNCTION)
  };

  if (!check_gstreamer (error))
    return FALSE;
  if (!library && !(library = dlopen (DRIVER_LIBRARY, RTLD_NOW)))
    return CUDAPIPE_FAIL (
        error, UNAVAILABLE, "The NVIDIA driver is not installed (%s). " WITHOUT_A_GPU, dlerror ());
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++) {
    if (!load_function (functions[i].symbol, functions[i].function, error))
      return FALSE;
  }

  g_autoptr (GError) cause = NULL;
  CUresult result = cudapipe_driver.cuInit (0);
  /* The parent started CUDA through some other library. */
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return CUDAPIPE_FAIL (error, UNAVAILABLE,
        "cuInit failed with CUDA_ERROR_NOT_INITIALIZED, as it does in a process that was forked "
        "after CUDA had started. " AFTER_A_FORK);
  if (!cudapipe_driver_check (result, "cuInit", &cause))
    return CUDAPIPE_FAIL (
        error, UNAVAILABLE, "No usable NVIDIA GPU was found: %s. " WITHOUT_A_GPU, cause->message);
  if (!gst_cuda_load_library ())
    return CUDAPIPE_FAIL (error, UNAVAILABLE,
        "GStreamer's CUDA library could not load " DRIVER_LIBRARY
        "; GST_DEBUG=cudaloader:5 says why.");
  return CUDAPIPE_CALL (error, cuDriverGetVersion, &cudapipe_driver.version);
}

static void
note_fork (void)
{
  cudapipe_driver.lost_to_fork = n_loading || loaded;
}

static void
watch_for_forks (void)
{
  pthread_atfork (NULL, NULL, note_fork);
}

gboolean
cudapipe_driver_check_not_forked (GError **error)
{
  return !cudapipe_driver_is_lost_to_fork () ||
      CUDAPIPE_FAIL (error, UNAVAILABLE,
          "This process was forked from one that had started CUDA. " AFTER_A_FORK);
}

gboolean
cudapipe_driver_is_usable (void)
{
  return g_atomic_int_get (&loaded) && !cudapipe_driver_is_lost_to_fork ();
}

gboolean
cudapipe_driver_load (GError **error)
{
  static pthread_once_t watching = PTHREAD_ONCE_INIT;

  pthread_once (&watching, watch_for_forks);
  if (!cudapipe_driver_check_not_forked (error))
    return FALSE;

  g_atomic_int_inc (&n_loading);
  G_LOCK (loaded);
  gboolean ok = g_atomic_int_get (&loaded) || load (error);
  g_atomic_int_set (&loaded, ok);
  G_UNLOCK (loaded);
  g_atomic_int_add (&n_loading, -1);
  return ok;
}

gpointer
cudapipe_driver_find_symbol (const char *symbol)
{
  return dlsym (library, symbol);
}

void
cudapipe_driver_suspect (const char *kernel)
{
  G_LOCK (suspects);
  const char *moved = kernel;
  for (int i = 0; i < MAX_SUSPECTS && (i == 0 || moved != kernel); i++) {
    const char *displaced = suspects[i];
    suspects[i] = moved;
    moved = displaced;
  }
  G_UNLOCK (suspects);
}

static gboolean
is_kernel_fault (CUresult result)
{
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
      return TRUE;
    default:
      return FALSE;
  }
}

gboolean
cudapipe_driver_has_faulted (void)
{
  return g_atomic_int_get (&faulted);
}

static void
explain_fault (GString *message)
{
  g_atomic_int_set (&faulted, TRUE);
  G_LOCK (suspects);
  g_string_append (message, ". A kernel has faulted");
  for (int i = 0; suspects[i]; i++)
    g_string_append_printf (message, "%s%s", i ? ", or else " : ", most likely ", suspects[i]);
  G_UNLOCK (suspects);
  g_string_append (message, ". CUDA stays unusable until the process is restarted");
}

void
cudapipe_driver_set_error (CUresult result, const char *call, GError **error)
{
  if (!cudapipe_driver_check_not_forked (error))
    return;

  const char *name = NULL, *description = NULL;
  g_autoptr (GString) message = g_string_new (NULL);

  g_string_printf (message, "%s failed with ", call);
  if (cudapipe_driver.cuGetErrorName (result, &name) == CUDA_SUCCESS &&
      cudapipe_driver.cuGetErrorString (result, &description) == CUDA_SUCCESS)
    g_string_append_printf (message, "%s (%s)", name, description);
  else
    g_string_append_printf (message, "CUDA error %d", result);
  if (is_kernel_fault (result))
    explain_fault (message);

  GST_WARNING ("%s", message->str);
  g_set_error_literal (error, CUDAPIPE_ERROR,
      result == CUDA_ERROR_OUT_OF_MEMORY ? CUDAPIPE_ERROR_NO_MEMORY : CUDAPIPE_ERROR_DRIVER,
      message->str);
}
