/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times NPP's blur, which is the rival of ours. */
#include "npp.h"

#include "conversion.h"
#include "report.h"

#include <dlfcn.h>
#include <math.h>

/* NPP's headers need not be installed, so these repeat the little of its ABI that is used. */
#define NPP_BORDER_REPLICATE 2

typedef struct {
  int x, y;
} NppPair;

typedef struct {
  CUstream stream;
  int device, multiprocessors, threads_per_multiprocessor, threads_per_block;
  size_t shared_bytes_per_block;
  int major, minor;
  unsigned stream_flags;
  int reserved;
} NppStreamContext;

typedef int (*NppGauss) (CUdeviceptr in, int in_pitch, NppPair in_size, NppPair in_offset,
    CUdeviceptr out, int out_pitch, NppPair out_size, int n_taps, CUdeviceptr weights, int border,
    NppStreamContext context);

static NppGauss
find_gauss (void)
{
  static const char *const names[] = { "libnppif.so.13", "libnppif.so.12",
    TOOLKIT_DIR "/lib64/libnppif.so" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    gpointer library = dlopen (names[i], RTLD_NOW);
    if (library)
      return (NppGauss) dlsym (library, "nppiFilterGaussAdvancedBorder_8u_C4R_Ctx");
  }
  return NULL;
}

static int
attribute (CUdevice_attribute which)
{
  CUdevice device;
  int value;

  CU (cuDeviceGet, &device, 0);
  CU (cuDeviceGetAttribute, &value, which, device);
  return value;
}

static NppStreamContext
default_stream_context (void)
{
  return (NppStreamContext){
    .multiprocessors = attribute (CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
    .threads_per_multiprocessor = attribute (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    .threads_per_block = attribute (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    .shared_bytes_per_block = attribute (CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    .major = attribute (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
    .minor = attribute (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
  };
}

static CUdeviceptr
upload_weights (double sigma, int radius)
{
  int n_taps = 2 * radius + 1;
  g_autofree float *weights = g_new (float, n_taps);
  CUdeviceptr on_device;
  float sum = 0;

  for (int i = 0; i < n_taps; i++)
    sum += weights[i] = exp (-0.5 * pow ((i - radius) / sigma, 2));
  for (int i = 0; i < n_taps; i++)
    weights[i] /= sum;
  CU (cuMemAlloc, &on_device, n_taps * sizeof *weights);
  CU (cuMemcpyHtoD, on_device, weights, n_taps * sizeof *weights);
  return on_device;
}

static void
check_output (const Footage *footage, CUdeviceptr out)
{
  gsize size = footage->info.size;
  guint8 *data = g_malloc (size);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (data, size);

  CU (cuMemcpyDtoH, data, out, size);
  GST_BUFFER_OFFSET (buffer) = 0;
  const char *fault =
      footage_compare (footage, buffer, footage->caps, keep_flat_colors, &(View){ 0 });
  if (fault)
    fail_row ("wrong pixels from NPP: %s", fault);
}

KernelTime
time_npp_blur (const char *shorthand, double sigma)
{
  NppGauss gauss = find_gauss ();

  if (!gauss)
    return (KernelTime){ NAN };

  g_autofree char *caps = caps_from_shorthand (shorthand);
  g_autoptr (Footage) footage = footage_new (caps, 1, FALSE);
  gsize size = footage->info.size;
  guint n_held = frames_to_defeat_cache (size), n_frames = 2 * n_held + frames_to_time ();
  int radius = ceil (3 * sigma), pitch = footage->info.stride[0];
  NppPair extent = { footage->info.width, footage->info.height };
  NppStreamContext context = default_stream_context ();
  CUdeviceptr weights = upload_weights (sigma, radius), in, out;

  CU (cuMemAlloc, &in, n_held * size);
  CU (cuMemAlloc, &out, n_held * size);
  CU (cuMemsetD8, out, 0, n_held * size);
  for (guint i = 0; i < n_held; i++)
    CU (cuMemcpyHtoD, in + i * size, footage->frames[0], size);

  g_assert (n_held > 0);
  kernel_timer_start ();
  for (guint i = 0; i < n_frames; i++) {
    gsize at = i % n_held * size;
    int status = gauss (in + at, pitch, extent, (NppPair){ 0, 0 }, out + at, pitch, extent,
        2 * radius + 1, weights, NPP_BORDER_REPLICATE, context);
    if (status < 0)
      fail_row ("NPP gave the status %d", status);
  }
  KernelTime time = kernel_timer_stop (n_frames, frames_to_time ());

  check_output (footage, out);
  CU (cuMemFree, weights);
  CU (cuMemFree, in);
  CU (cuMemFree, out);
  return time;
}
