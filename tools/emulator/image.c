/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs a host shared object as the text that the emulated NVRTC gives out, and unpacks it. */
#include "image.h"

#include "prelude/abi.h"

#include <string.h>

#define MAGIC "// cudapipe-emulator "

enum {
  FIELD_ABI,
  FIELD_FMA,
  FIELD_PTX,
  FIELD_ARCH,
  FIELD_VERSION,
  FIELD_SIZE,
  N_FIELDS
};

gboolean
emu_image_uses_fma (void)
{
#ifdef __x86_64__
  return __builtin_cpu_supports ("fma") != 0;
#else
  return FALSE;
#endif
}

char *
emu_image_pack (const EmuImageInfo *info, GBytes *shared_object)
{
  gsize size;
  const guchar *data = g_bytes_get_data (shared_object, &size);
  g_autofree char *text = g_base64_encode (data, size);

  return g_strdup_printf (MAGIC "%d %d %d %d %d %zu\n%s", EMU_ABI_VERSION, emu_image_uses_fma (),
      info->is_ptx, info->arch, info->nvrtc_version, size, text);
}

gboolean
emu_image_is_emulated (const char *image)
{
  return strncmp (image, MAGIC, strlen (MAGIC)) == 0;
}

GBytes *
emu_image_unpack (const char *image, EmuImageInfo *info)
{
  char *cursor = (char *) image + strlen (MAGIC);
  gint64 fields[N_FIELDS];

  for (int i = 0; i < N_FIELDS; i++)
    fields[i] = g_ascii_strtoll (cursor, &cursor, 10);
  if (fields[FIELD_ABI] != EMU_ABI_VERSION || fields[FIELD_FMA] > emu_image_uses_fma ())
    return NULL;
  *info = (EmuImageInfo){ fields[FIELD_PTX], fields[FIELD_ARCH], fields[FIELD_VERSION] };

  gsize size;
  g_autofree guchar *data = g_base64_decode (cursor, &size);
  if (size == 0 || (gint64) size != fields[FIELD_SIZE])
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&data), size);
}
