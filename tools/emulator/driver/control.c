/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings, counters and injected failures that tests use. */
#include "control.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAME 80

typedef struct {
  gint64 calls;
  gint64 failing_call;
  int error;
} Function;

static const struct {
  const char *variable;
  gint64 initial, max;
} known_settings[CUDAPIPE_EMULATOR_N_SETTINGS] = {
#define SETTING(name, initial, max) [name] = { #name, initial, max }
  SETTING (CUDAPIPE_EMULATOR_DEVICES, 1, EMU_MAX_DEVICES),
  SETTING (CUDAPIPE_EMULATOR_SEED, 1, G_MAXUINT32),
  SETTING (CUDAPIPE_EMULATOR_DELAY_US, 200, 60L * G_USEC_PER_SEC),
  SETTING (CUDAPIPE_EMULATOR_MEMORY_BYTES, 8L << 30, 1L << 46),
  SETTING (CUDAPIPE_EMULATOR_PEER_ACCESS, 1, 1),
  SETTING (CUDAPIPE_EMULATOR_DRIVER_VERSION, 13000, 99999),
  SETTING (CUDAPIPE_EMULATOR_NVRTC_VERSION, 13000, 99999),
  SETTING (CUDAPIPE_EMULATOR_DEVICE_ARCH, 90, 999),
  SETTING (CUDAPIPE_EMULATOR_NVRTC_MAX_ARCH, 121, 999),
  SETTING (CUDAPIPE_EMULATOR_PINNABLE_BYTES, 16L << 30, 1L << 46),
};

static _Atomic gint64 settings[CUDAPIPE_EMULATOR_N_SETTINGS];
static _Atomic gint64 counters[CUDAPIPE_EMULATOR_N_COUNTERS][EMU_MAX_DEVICES];

static pthread_mutex_t functions_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *functions;
static gint64 total_calls;

__attribute__ ((constructor)) static void
read_environment (void)
{
  functions = g_hash_table_new (g_str_hash, g_str_equal);
  for (int i = 0; i < CUDAPIPE_EMULATOR_N_SETTINGS; i++) {
    const char *text = g_getenv (known_settings[i].variable);
    gint64 value = known_settings[i].initial;

    if (text && *text &&
        !g_ascii_string_to_signed (text, 10, 0, known_settings[i].max, &value, NULL)) {
      g_printerr ("cudapipe-emulator: %s is '%s', but must be a number from 0 to %ld\n",
          known_settings[i].variable, text, known_settings[i].max);
      _Exit (2);
    }
    settings[i] = value;
  }
}

int64_t
cudapipe_emulator_get_setting (CudapipeEmulatorSetting setting)
{
  g_return_val_if_fail (setting < CUDAPIPE_EMULATOR_N_SETTINGS, 0);
  return settings[setting];
}

void
cudapipe_emulator_set_setting (CudapipeEmulatorSetting setting, int64_t value)
{
  g_return_if_fail (setting < CUDAPIPE_EMULATOR_N_SETTINGS);
  g_return_if_fail (value >= 0 && value <= known_settings[setting].max);
  settings[setting] = value;
}

void
emu_count (CudapipeEmulatorCounter counter, int device, gint64 change)
{
  counters[counter][device] += change;
}

int64_t
cudapipe_emulator_get_count (CudapipeEmulatorCounter counter, int device)
{
  gint64 sum = 0;

  g_return_val_if_fail (counter < CUDAPIPE_EMULATOR_N_COUNTERS, 0);
  for (int i = 0; i < EMU_MAX_DEVICES; i++)
    if (device == i || device == CUDAPIPE_EMULATOR_ALL_DEVICES)
      sum += counters[counter][i];
  return sum;
}

static Function *
find_function (const char *versioned_name)
{
  char name[MAX_NAME];

  g_strlcpy (name, versioned_name, MIN (strcspn (versioned_name, "_") + 1, sizeof name));
  Function *function = g_hash_table_lookup (functions, name);
  if (!function) {
    function = g_new0 (Function, 1);
    g_hash_table_insert (functions, g_strdup (name), function);
  }
  return function;
}

int
cudapipe_emulator_note_call (const char *name)
{
  pthread_mutex_lock (&functions_lock);
  Function *function = find_function (name);
  int error = ++function->calls == function->failing_call ? function->error : 0;
  total_calls++;
  pthread_mutex_unlock (&functions_lock);
  return error;
}

int64_t
cudapipe_emulator_get_calls (const char *name)
{
  pthread_mutex_lock (&functions_lock);
  gint64 calls = name ? find_function (name)->calls : total_calls;
  pthread_mutex_unlock (&functions_lock);
  return calls;
}

void
cudapipe_emulator_fail_call (const char *name, int64_t nth, int error)
{
  g_return_if_fail (name != NULL);

  pthread_mutex_lock (&functions_lock);
  Function *function = find_function (name);
  function->failing_call = function->calls + nth;
  function->error = error;
  pthread_mutex_unlock (&functions_lock);
}

char **
cudapipe_emulator_list_calls (void)
{
  g_autoptr (GStrvBuilder) called = g_strv_builder_new ();

  pthread_mutex_lock (&functions_lock);
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (functions), (GCompareFunc) strcmp);
  for (GList *name = names; name; name = name->next)
    if (find_function (name->data)->calls > 0)
      g_strv_builder_add (called, name->data);
  pthread_mutex_unlock (&functions_lock);
  return g_strv_builder_end (called);
}
