/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens the GPU and the two plugins, and describes the machine. */
#include "gpu.h"

#include "report.h"
#include "row.h"
#include "sink.h"
#include "source.h"

#include <dlfcn.h>

static CudapipeContext *context;

gpointer
gpu_symbol (const char *name)
{
  gpointer driver = dlopen ("libcuda.so.1", RTLD_NOW);
  gpointer symbol = driver ? dlsym (driver, name) : NULL;

  if (!symbol)
    fail_row ("the driver has no %s", name);
  return symbol;
}

void
gpu_check (CUresult result, const char *call)
{
  const char *name = "an unknown error";

  if (result == CUDA_SUCCESS)
    return;
  ((__typeof__ (cuGetErrorName) *) gpu_symbol ("cuGetErrorName")) (result, &name);
  fail_row ("%s gave %s", call, name);
}

void
gpu_open (void)
{
  g_autoptr (GError) error = NULL;

  if (context)
    return;
  gst_init (NULL, NULL);
  g_autoptr (GstPlugin) plugin = gst_plugin_load_file (PLUGIN_FILE, &error);
  if (!plugin || !(context = cudapipe_context_get_for_device (0, &error)) ||
      !cudapipe_context_push (context, &error))
    fail_row ("%s", error->message);
  gst_element_register (NULL, "benchsource", GST_RANK_NONE, bench_source_get_type ());
  gst_element_register (NULL, "benchsink", GST_RANK_NONE, bench_sink_get_type ());
}

CudapipeContext *
gpu_context (void)
{
  return context;
}

static void
destroy_context (gpointer handle)
{
  CU (cuCtxDestroy, handle);
}

CudapipeContext *
gpu_new_foreign_context (void)
{
  /* The headers' cuCtxCreate has other arguments in each major version. */
  CUresult (*create) (CUcontext *, unsigned, CUdevice) = gpu_symbol ("cuCtxCreate_v2");
  g_autoptr (GError) error = NULL;
  CUcontext handle;
  CUdevice device;

  CU (cuDeviceGet, &device, 0);
  gpu_check (create (&handle, CU_CTX_SCHED_AUTO, device), "cuCtxCreate");
  CU (cuCtxPopCurrent, &handle);
  CudapipeContext *foreign = cudapipe_context_wrap (handle, destroy_context, handle, &error);
  if (!foreign)
    fail_row ("%s", error->message);
  return foreign;
}

gboolean
gpu_is_emulated (void)
{
  gpointer driver = dlopen ("libcuda.so.1", RTLD_NOW);
  return driver && dlsym (driver, "cudapipe_emulator_get_count");
}

void
gpu_wait (void)
{
  gpu_check (((CUresult (*) (void)) gpu_symbol ("cuCtxSynchronize")) (), "cuCtxSynchronize");
}

gsize
gpu_used_bytes (void)
{
  size_t available, total;

  CU (cuMemGetInfo, &available, &total);
  return total - available;
}

static gpointer
load_stock (gpointer data)
{
  return gst_plugin_load_by_name ("nvcodec");
}

/* The plugin that is loaded last gets the names, and ours is loaded already. Loading this one
 * disturbs the thread's current context, so another thread does it. */
gboolean
stock_has (const char *factory)
{
  g_autoptr (GstPlugin) plugin = g_thread_join (g_thread_new ("stock", load_stock, NULL));
  g_autoptr (GstElementFactory) found = gst_element_factory_find (factory);

  /* These read textures, which the emulator does not have. */
  if (gpu_is_emulated () &&
      (g_str_equal (factory, "cudaconvertscale") || g_str_equal (factory, "cudacompositor")))
    return FALSE;
  return plugin && found &&
      !g_strcmp0 (gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (found)), "nvcodec");
}

double
now_seconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static void
describe_machine (gconstpointer data)
{
  g_autofree char *gstreamer = gst_version_string ();
  char name[256];
  CUdevice device;
  int version;

  CU (cuDeviceGet, &device, 0);
  CU (cuDeviceGetName, name, sizeof name, device);
  CU (cuDriverGetVersion, &version);
  report_note ("GPU", "%s", name);
  report_note ("software", "%s, CUDA driver %d.%d, %u CPUs", gstreamer, version / 1000,
      version % 1000 / 10, g_get_num_processors ());
  report_note ("kernels", "%s", g_getenv ("CUDAPIPE_KERNELS"));
  if (options.shrink > 1)
    report_note ("shrunk", "widths and heights are divided by %d", options.shrink);
  if (options.jobs || options.formats)
    report_note ("cut short", "--jobs or --format has changed what the rows measure");
  if (gpu_is_emulated ())
    report_note ("emulated", "no time here says anything about a GPU");
}

const Row machine_rows[] = {
  { "machine", "what the figures were measured on", describe_machine },
  { NULL },
};
