/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the link and the GPU's own copies with plain driver calls. */
#include "ceilings.h"

#include "gpu.h"
#include "report.h"
#include "row.h"

#define N_FRAMES 4
#define BATCH_BYTES (512 << 20)
#define LONGEST_BATCH 256
#define FEWEST_BATCHES 3

typedef struct {
  gsize size;
  CUstream stream;
  guint8 *host;
  CUdeviceptr device;
} Lane;

static Lane
open_lane (gsize size)
{
  Lane lane = { size };

  CU (cuStreamCreate, &lane.stream, CU_STREAM_NON_BLOCKING);
  if (size) {
    CU (cuMemHostAlloc, (void **) &lane.host, size * N_FRAMES, 0);
    CU (cuMemAlloc, &lane.device, size * N_FRAMES);
    memset (lane.host, 0x5a, size * N_FRAMES);
    CU (cuMemcpyHtoDAsync, lane.device, lane.host, size * N_FRAMES, lane.stream);
    CU (cuStreamSynchronize, lane.stream);
  }
  return lane;
}

static void
close_lane (const Lane *lane)
{
  CU (cuStreamDestroy, lane->stream);
  if (lane->size) {
    CU (cuMemFreeHost, lane->host);
    CU (cuMemFree, lane->device);
  }
}

static double
time_batch (const Lane *up, const Lane *down, guint n_copies)
{
  double start = now_seconds ();

  for (guint i = 0; i < n_copies; i++) {
    gsize in = i % N_FRAMES * up->size, out = i % N_FRAMES * down->size;
    if (up->size)
      CU (cuMemcpyHtoDAsync, up->device + in, up->host + in, up->size, up->stream);
    if (down->size)
      CU (cuMemcpyDtoHAsync, down->host + out, down->device + out, down->size, down->stream);
  }
  CU (cuStreamSynchronize, up->stream);
  CU (cuStreamSynchronize, down->stream);
  return now_seconds () - start;
}

double
measure_link (const char *what, gsize bytes_up, gsize bytes_down)
{
  Lane up = open_lane (bytes_up), down = open_lane (bytes_down);
  guint n_copies =
      CLAMP (shrunk_bytes (BATCH_BYTES) / MAX (bytes_up, bytes_down), N_FRAMES, LONGEST_BATCH);
  g_autoptr (GArray) rates = g_array_new (FALSE, FALSE, sizeof (double));
  double end = now_seconds () + options.seconds / 4;

  while (rates->len < FEWEST_BATCHES || now_seconds () < end) {
    double rate = n_copies / time_batch (&up, &down, n_copies);
    g_array_append_val (rates, rate);
  }
  close_lane (&up);
  close_lane (&down);
  report_with_spread ("link", what, percentile (rates, 50), spread_of (rates), "fps");
  return percentile (rates, 50);
}

static GArray *
device_copy_rates (void)
{
  const int n_batches = 5, n_copies = 16;
  const gsize size = shrunk_bytes (BATCH_BYTES);
  static GArray *rates;
  CUdeviceptr from, to;

  if (rates)
    return rates;
  rates = g_array_new (FALSE, FALSE, sizeof (double));
  CU (cuMemAlloc, &from, size);
  CU (cuMemAlloc, &to, size);
  CU (cuMemsetD32, from, 0x9e3779b9, size / 4);
  for (int batch = 0; batch < n_batches; batch++) {
    double start = now_seconds ();
    for (int i = 0; i < n_copies; i++)
      CU (cuMemcpyDtoDAsync, to, from, size, NULL);
    CU (cuStreamSynchronize, NULL);
    double rate = 2.0 * n_copies * size / (now_seconds () - start);
    g_array_append_val (rates, rate);
  }
  CU (cuMemFree, from);
  CU (cuMemFree, to);
  return rates;
}

double
device_copy_rate (void)
{
  return percentile (device_copy_rates (), 50);
}

void
report_device_copy_rate (void)
{
  report_with_spread ("GPU", "bytes read and written", device_copy_rate () / 1e9,
      spread_of (device_copy_rates ()) / 1e9, "GB/s");
}
