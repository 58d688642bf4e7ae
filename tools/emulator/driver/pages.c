/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pages behind an allocation, with guards around them. */
#include "pages.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#define JUNK 0xa5

static int device_key = -1;

static void
allocate_key (void)
{
  device_key = pkey_alloc (0, PKEY_DISABLE_ACCESS);
}

static gboolean
has_key (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, allocate_key);
  return device_key >= 0;
}

void
emu_pages_allow_this_thread (void)
{
  if (has_key ())
    pkey_set (device_key, 0);
}

static gsize
round_up (gsize size, gsize step)
{
  return (size + step - 1) / step * step;
}

guint8 *
emu_pages_new (gsize size, gsize alignment, gboolean on_device)
{
  gsize page = getpagesize (), usable = round_up (size, page);
  guint8 *mapping = mmap (NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  if (mapping == MAP_FAILED)
    return NULL;
  guint8 *start = mapping + page;
  if (mprotect (start, usable, PROT_READ | PROT_WRITE) != 0) {
    munmap (mapping, usable + 2 * page);
    return NULL;
  }
  /* With memset, TSan would record every byte, though no other thread knows of these pages yet. */
  wmemset ((wchar_t *) start, (wchar_t) (JUNK * 0x01010101u), usable / sizeof (wchar_t));
  if (on_device && has_key ())
    pkey_mprotect (start, usable, PROT_READ | PROT_WRITE, device_key);
  return start + usable - round_up (size, alignment);
}

gboolean
emu_pages_free (guint8 *memory, gsize size)
{
  gsize page = getpagesize (), usable = round_up (size, page);
  guint8 *start = memory - (guintptr) memory % page;
  gboolean intact = TRUE;

  if (has_key ())
    pkey_mprotect (start + usable - page, page, PROT_READ, 0);
  for (const guint8 *byte = memory + size; byte < start + usable; byte++)
    intact &= *byte == JUNK;
  munmap (start - page, usable + 2 * page);
  return intact;
}
