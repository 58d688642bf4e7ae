/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes the GPUs, and finds one by its number or its UUID. */
#include "cuda/device.h"

#define UUID_PREFIX "GPU-"
/* nvidia-smi prints this before the UUID of a partition of a GPU. */
#define PARTITION_PREFIX "MIG-"

gboolean
cudapipe_device_count (int *count, GError **error)
{
  return cudapipe_driver_load (error) && CUDAPIPE_CALL (error, cuDeviceGetCount, count);
}

static void
print_uuid (const CUuuid *uuid, char *text)
{
  text = g_stpcpy (text, UUID_PREFIX);
  for (int i = 0; i < 16; i++) {
    gboolean dash = i == 4 || i == 6 || i == 8 || i == 10;
    text += g_snprintf (text, 4, "%s%02x", dash ? "-" : "", (guint8) uuid->bytes[i]);
  }
}

static gboolean
describe (int id, CudapipeDevice *device, GError **error)
{
  int major = 0, minor = 0;
  CUuuid uuid;

  if (!CUDAPIPE_CALL (error, cuDeviceGet, &device->handle, id) ||
      !CUDAPIPE_CALL (error, cuDeviceGetName, device->name, sizeof device->name, device->handle) ||
      !CUDAPIPE_CALL (error, cuDeviceGetUuid, &uuid, device->handle) ||
      !CUDAPIPE_CALL (error, cuDeviceTotalMem, &device->memory, device->handle) ||
      !CUDAPIPE_CALL (error, cuDeviceGetAttribute, &major,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device->handle) ||
      !CUDAPIPE_CALL (error, cuDeviceGetAttribute, &minor,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device->handle))
    return FALSE;
  device->architecture = major * 10 + minor;
  print_uuid (&uuid, device->uuid);
  return TRUE;
}

static gboolean
fail_listing_devices (const char *wanted, int count, GError **error)
{
  g_autoptr (GString) list = g_string_new (count ? NULL : " none");

  for (int id = 0; id < count; id++) {
    CudapipeDevice device;
    if (!describe (id, &device, error))
      return FALSE;
    g_string_append_printf (list, "%s %d (%s, %s)", id ? "," : "", id, device.name, device.uuid);
  }
  return CUDAPIPE_FAIL (
      error, UNAVAILABLE, "There is no CUDA device %s. The devices are:%s.", wanted, list->str);
}

gboolean
cudapipe_device_get (int id, CudapipeDevice *device, GError **error)
{
  int count = 0;

  if (!cudapipe_device_count (&count, error))
    return FALSE;
  if (id >= 0 && id < count)
    return describe (id, device, error);
  g_autofree char *wanted = g_strdup_printf ("%d", id);
  fail_listing_devices (wanted, count, error);
  return FALSE;
}

gboolean
cudapipe_device_find_uuid (const char *uuid, int *id, GError **error)
{
  int count = 0;
  gsize prefix = strlen (UUID_PREFIX);
  gboolean has_prefix = g_ascii_strncasecmp (uuid, UUID_PREFIX, prefix) == 0 ||
      g_ascii_strncasecmp (uuid, PARTITION_PREFIX, prefix) == 0;

  if (!cudapipe_device_count (&count, error))
    return FALSE;
  for (*id = 0; *id < count; ++*id) {
    CudapipeDevice device;
    if (!describe (*id, &device, error))
      return FALSE;
    if (g_ascii_strcasecmp (has_prefix ? uuid + prefix : uuid, device.uuid + prefix) == 0)
      return TRUE;
  }
  return fail_listing_devices (uuid, count, error);
}
