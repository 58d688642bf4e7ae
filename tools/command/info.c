/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `cudapipe info`. What is missing is part of the report, and no failure. */
#include "commands.h"

#include "compiler/cache.h"
#include "compiler/compiler.h"
#include "cuda/device.h"

#include <gst/gst.h>
#include <stdio.h>

static void
print_compiler (const CudapipeDevice *device)
{
  CudapipeTarget target = { device->architecture, cudapipe_driver.version };
  g_autoptr (GError) error = NULL;
  const CudapipeNvrtc *nvrtc = cudapipe_compiler_for_target (&target, &error);

  if (!nvrtc) {
    printf ("     %s\n", error->message);
    return;
  }
  CudapipeCodeForm form = cudapipe_code_form_for_target (&nvrtc->abilities, &target);
  printf ("     kernels become %s_%d, by %s\n", form.ptx ? "PTX for compute" : "cubins for sm",
      form.architecture, nvrtc->path);
}

static gboolean
print_devices (GError **error)
{
  int count;

  if (!cudapipe_device_count (&count, error))
    return FALSE;
  printf ("  the driver is for CUDA %d.%d\n", cudapipe_driver.version / 1000,
      cudapipe_driver.version % 1000 / 10);
  for (int id = 0; id < count; id++) {
    CudapipeDevice device;
    if (!cudapipe_device_get (id, &device, error))
      return FALSE;
    printf ("  %d: %s, compute capability %d.%d, %zu MiB, %s\n", id, device.name,
        device.architecture / 10, device.architecture % 10, device.memory >> 20, device.uuid);
    print_compiler (&device);
  }
  return TRUE;
}

/* Takes none, so that the search goes through them all. */
static gboolean
print_nvrtc (const CudapipeNvrtc *nvrtc, gconstpointer printed)
{
  if (g_hash_table_add ((GHashTable *) printed, (gpointer) nvrtc))
    printf ("  %d.%d, %s\n", nvrtc->abilities.version / 1000, nvrtc->abilities.version % 1000 / 10,
        nvrtc->path);
  return FALSE;
}

static void
print_compilers (void)
{
  g_autoptr (GHashTable) printed = g_hash_table_new (NULL, NULL);
  g_autofree char *cache = cudapipe_cache_directory ();
  g_autofree char *places = cudapipe_nvrtc_describe_search ();
  g_autoptr (GError) error = NULL;

  cudapipe_nvrtc_find (print_nvrtc, printed, &error);
  if (error)
    printf ("  %s\n", error->message);
  printf ("  looked for %s\n", places);
#ifdef CUDAPIPE_HAVE_PREBUILT_KERNELS
  printf ("  conversion works without it\n");
#else
  printf ("  conversion does not work, in this build, without it\n");
#endif
  printf ("  compiled kernels are kept in %s\n", cache);
}

static void
print_owner (const char *element)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (element);
  g_autoptr (GstPlugin) plugin =
      factory ? gst_plugin_feature_get_plugin (GST_PLUGIN_FEATURE (factory)) : NULL;

  if (plugin)
    printf ("  %-17s %s, %s\n", element, gst_plugin_get_name (plugin),
        gst_plugin_get_filename (plugin));
  else
    printf ("  %-17s not found; is the plugin's folder in GST_PLUGIN_PATH?\n", element);
}

gboolean
command_info (const Arguments *arguments, GError **error)
{
  static const char *const elements[] = { "cudaupload", "cudaprocess", "cudadownload",
    "cudapipeupload", "cudapipedownload" };
  g_autoptr (GError) no_devices = NULL;

  if (!gst_init_check (NULL, NULL, error))
    return FALSE;
  g_autofree char *gstreamer = gst_version_string ();
  printf ("cudapipe " CUDAPIPE_VERSION " on %s\n\nDevices\n", gstreamer);
  if (!print_devices (&no_devices))
    printf ("  %s\n", no_devices->message);

  printf ("\nNVRTC\n");
  print_compilers ();

  printf ("\nElements, and the plugins that they come from\n");
  for (guint i = 0; i < G_N_ELEMENTS (elements); i++)
    print_owner (elements[i]);
  return TRUE;
}
