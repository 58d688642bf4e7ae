/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds, without a GPU, the reasons for which the driver would refuse to launch a frame kernel. A
 * cubin records what each function needs. PTX has only its launch bounds. */
#include "launch-check.h"

#include "cuda/fail.h"

#include <elf.h>

#define REGISTERS_PER_BLOCK 65536
/* The attributes in a cubin's .nv.info sections. */
#define FORMAT_WITH_PAYLOAD 4
#define ATTRIBUTE_MAX_THREADS 0x05
#define ATTRIBUTE_REGISTERS 0x2f

typedef struct {
  gboolean has_frame;
  guint64 max_threads; /* 0 with no launch bounds */
  guint registers;
  guint64 static_shared;
} Needs;

/* One that cudapipe_kernel_from_file has found whole, or that NVRTC has just made. */
typedef struct {
  const guint8 *data;
  gsize size;
} Cubin;

static gboolean
read_at (Cubin cubin, guint64 offset, void *to, gsize size)
{
  if (offset > cubin.size || size > cubin.size - offset)
    return FALSE;
  memcpy (to, cubin.data + offset, size);
  return TRUE;
}

static gboolean
find_section (Cubin cubin, const char *name, Elf64_Shdr *section)
{
  gsize name_size = strlen (name) + 1;
  g_autofree char *found = g_malloc (name_size);
  Elf64_Ehdr header;
  Elf64_Shdr names;

  if (!read_at (cubin, 0, &header, sizeof header) ||
      !read_at (cubin, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
    return FALSE;
  for (guint i = 0; i < header.e_shnum; i++) {
    if (read_at (cubin, header.e_shoff + i * sizeof names, section, sizeof names) &&
        read_at (cubin, names.sh_offset + section->sh_name, found, name_size) &&
        memcmp (found, name, name_size) == 0)
      return TRUE;
  }
  return FALSE;
}

/* Each record has a format, an attribute, and then a value or the size of a payload. */
static void
read_attributes (Cubin cubin, const char *name, guint32 symbol, Needs *needs)
{
  Elf64_Shdr section;
  guint8 record[4];
  guint32 payload[3];

  if (!find_section (cubin, name, &section))
    return;
  for (guint64 at = 0;
       at < section.sh_size && read_at (cubin, section.sh_offset + at, record, 4);) {
    gsize size = record[0] == FORMAT_WITH_PAYLOAD ? GST_READ_UINT16_LE (record + 2) : 0;

    if (size > 0 && read_at (cubin, section.sh_offset + at + 4, payload, sizeof payload)) {
      if (record[1] == ATTRIBUTE_MAX_THREADS)
        needs->max_threads = (guint64) payload[0] * payload[1] * payload[2];
      else if (record[1] == ATTRIBUTE_REGISTERS && payload[0] == symbol)
        needs->registers = payload[1];
    }
    at += 4 + size;
  }
}

static Needs
read_cubin (Cubin cubin)
{
  Elf64_Shdr text, shared;
  Needs needs = { find_section (cubin, ".text.frame", &text) };

  if (!needs.has_frame)
    return needs;
  read_attributes (cubin, ".nv.info", text.sh_info & 0xffffff, &needs);
  read_attributes (cubin, ".nv.info.frame", text.sh_info & 0xffffff, &needs);
  if (find_section (cubin, ".nv.shared.frame", &shared))
    needs.static_shared = shared.sh_size;
  return needs;
}

static Needs
read_ptx (const char *text)
{
  const char *entry = strstr (text, ".entry frame(");
  const char *bounds = entry ? g_strstr_len (entry, strcspn (entry, "{"), ".maxntid") : NULL;
  Needs needs = { entry != NULL, bounds != NULL };

  for (char *end; bounds; bounds = *end == ',' ? end : NULL)
    needs.max_threads *= g_ascii_strtoull (bounds + strcspn (bounds, "0123456789"), &end, 10);
  return needs;
}

/* For one block, in KiB. */
static guint64
shared_memory_of (int architecture)
{
  switch (architecture) {
    case 70:
    case 72:
      return 96;
    case 75:
      return 64;
    case 80:
    case 87:
      return 163;
    case 86:
    case 89:
    case 120:
    case 121:
      return 99;
    default:
      return architecture < 70 ? 48 : 227;
  }
}

gboolean
check_launch (const CudapipeKernel *kernel, GBytes *code, int architecture, GError **error)
{
  Cubin image = { g_bytes_get_data (code, NULL), g_bytes_get_size (code) };
  gboolean is_cubin = image.size > SELFMAG && memcmp (image.data, ELFMAG, SELFMAG) == 0;

  if (!is_cubin && !strstr ((const char *) image.data, ".version"))
    return TRUE;

  Needs needs = is_cubin ? read_cubin (image) : read_ptx ((const char *) image.data);
  guint threads = kernel->block[0] * kernel->block[1];
  /* Registers are given out eight at a time, to whole warps, in four banks. */
  guint64 registers = (guint64) GST_ROUND_UP_8 (needs.registers) * GST_ROUND_UP_128 (threads);
  /* From compute capability 9.0, the size includes 1 KiB that the system keeps beyond the limit. */
  guint64 shared = needs.static_shared + kernel->shared_bytes -
      (architecture >= 90 ? MIN (needs.static_shared, 1024) : 0);

  if (!needs.has_frame)
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s has no extern \"C\" __global__ function called frame", kernel->origin);
  if (needs.max_threads && threads > needs.max_threads)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: its //!block has %u threads, but its __launch_bounds__ allow %" G_GUINT64_FORMAT,
        kernel->origin, threads, needs.max_threads);
  if (registers > REGISTERS_PER_BLOCK)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: %u threads of %u registers do not fit in a block. Give it a smaller //!block, or "
        "__launch_bounds__ (%u).",
        kernel->origin, threads, needs.registers, threads);
  if (shared > shared_memory_of (architecture) * 1024)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s needs %" G_GUINT64_FORMAT " bytes of shared memory, but a block of compute capability "
        "%d.%d has %" G_GUINT64_FORMAT " KiB",
        kernel->origin, shared, architecture / 10, architecture % 10,
        shared_memory_of (architecture));
  return TRUE;
}
