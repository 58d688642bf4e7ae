/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a precompiled frame kernel: checks that the file is whole, and finds its declarations. */
#include "effects/kernel-binary.h"

#include "cuda/fail.h"

#include <elf.h>

#define RECORD_MAGIC "CUDAPIPE-KERNEL"
#define RECORD_IN_PTX "cudapipe_kernel_record["
#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* CudapipeKernelRecord in kernels/kernel.cuh, up to its declarations. */
typedef struct {
  char magic[16];
  guint32 interface_version;
  guint32 params_size;
  guint32 declarations_size;
} Record;

static gboolean
lies_within (guint64 offset, guint64 length, gsize size)
{
  return offset <= size && length <= size - offset;
}

/* The driver is given no size, so it would read past the end of a file that is cut short. */
static gboolean
cubin_is_whole (const guint8 *data, gsize size)
{
  Elf64_Ehdr header;

  if (size < sizeof header)
    return FALSE;
  memcpy (&header, data, sizeof header);
  if (header.e_shentsize != sizeof (Elf64_Shdr) ||
      !lies_within (header.e_shoff, header.e_shnum * sizeof (Elf64_Shdr), size) ||
      !lies_within (header.e_phoff, (guint64) header.e_phnum * header.e_phentsize, size))
    return FALSE;

  for (guint i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    memcpy (&section, data + header.e_shoff + i * sizeof section, sizeof section);
    /* NVIDIA's own section types include some that take no room in the file. */
    gboolean is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_stored && !lies_within (section.sh_offset, section.sh_size, size))
      return FALSE;
  }
  return TRUE;
}

static gboolean
fatbin_is_whole (const guint8 *data, gsize size)
{
  return size >= 16 &&
      lies_within (GST_READ_UINT16_LE (data + 6), GST_READ_UINT64_LE (data + 8), size);
}

/* PTX spells the record as NAME[SIZE] = {67, 85, ...}, and leaves out trailing zeros. */
static GBytes *
record_from_ptx (const char *text)
{
  char *end;
  guint64 size = g_ascii_strtoull (text + strlen (RECORD_IN_PTX), &end, 10);
  const char *next = end + strspn (end, "] =");

  if (size > CUDAPIPE_MAX_SOURCE_SIZE || *next != '{')
    return NULL;
  guint8 *record = g_malloc0 (size);
  for (gsize i = 0; i < size && (*next == '{' || *next == ','); i++, next = end)
    record[i] = g_ascii_strtoull (next + 1, &end, 10);
  return g_bytes_new_take (record, size);
}

/* Gives the bytes from the start of the kernel's record to at least its end, or NULL if the file
 * has none. */
static GBytes *
find_record (const char *data, gsize size)
{
  const char *found = memmem (data, size, RECORD_MAGIC, sizeof RECORD_MAGIC);

  if (found)
    return g_bytes_new_static (found, size - (found - data));
  found = memmem (data, size, RECORD_IN_PTX, strlen (RECORD_IN_PTX));
  return found ? record_from_ptx (found) : NULL;
}

static gboolean
read_record (const char *origin, GBytes *bytes, Record *record, char **text, GError **error)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);

  if (size < sizeof *record || memcmp (data, RECORD_MAGIC, sizeof RECORD_MAGIC) != 0)
    return CUDAPIPE_FAIL (error, EFFECT, "%s is damaged", origin);
  memcpy (record, data, sizeof *record);
  if (record->interface_version < 1 || record->interface_version > CUDAPIPE_NEWEST_INTERFACE)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s was built for kernel interface %u, but this cudapipe has interface %d. Build it "
        "against this version's header, or update cudapipe.",
        origin, record->interface_version, CUDAPIPE_NEWEST_INTERFACE);
  if (record->declarations_size > CUDAPIPE_MAX_SOURCE_SIZE ||
      !lies_within (sizeof *record, record->declarations_size, size))
    return CUDAPIPE_FAIL (error, EFFECT, "%s is damaged", origin);

  data += sizeof *record;
  *text = cudapipe_text_decode (origin, data, strnlen (data, record->declarations_size), error);
  return *text != NULL;
}

static gboolean
declare_all (CudapipeKernel *kernel, char *text, const char *folder, GError **error)
{
  g_autoptr (CudapipeDeclarations) declarations = cudapipe_declarations_new (kernel);

  for (CudapipePlace place = { kernel->origin, folder, 1 }; text; place.line++) {
    const char *line = g_strstrip (strsep (&text, "\n"));

    if (*line && !g_str_has_prefix (line, "//!"))
      return CUDAPIPE_FAIL (error, EFFECT,
          "%s: each line given to CUDAPIPE_EXPORT_KERNEL must start with //!, but one is \"%s\"",
          kernel->origin, line);
    if (*line && !cudapipe_declarations_add (declarations, line + 3, &place, error))
      return FALSE;
  }
  g_autofree char *params = cudapipe_declarations_finish (declarations, error);
  return params != NULL;
}

gboolean
cudapipe_kernel_parse_binary (
    CudapipeKernel *kernel, GBytes *file, const char *folder, GError **error)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (file, &size);
  gboolean is_cubin = size >= SELFMAG && memcmp (data, ELFMAG, SELFMAG) == 0;
  gboolean is_fatbin = size >= 4 && memcmp (data, FATBIN_MAGIC, 4) == 0;

  if ((is_cubin && !cubin_is_whole (data, size)) || (is_fatbin && !fatbin_is_whole (data, size)))
    return CUDAPIPE_FAIL (error, EFFECT, "%s is cut short or damaged", kernel->origin);
  if (!is_cubin && !is_fatbin && (size == 0 || !strstr ((const char *) data, ".version")))
    return CUDAPIPE_FAIL (error, EFFECT, "%s is not PTX, a cubin or a fatbin", kernel->origin);

  g_autoptr (GBytes) found = find_record ((const char *) data, size);
  if (!found)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s does not say what it declares. Build it with \"cudapipe compile\", or put "
        "CUDAPIPE_EXPORT_KERNEL from <cudapipe/kernel.cuh> in its source%s.",
        kernel->origin, is_fatbin ? " and give nvcc --no-compress" : "");

  g_autofree char *text = NULL;
  Record record;
  kernel->entry = CUDAPIPE_ENTRY_FRAME;
  if (!read_record (kernel->origin, found, &record, &text, error) ||
      !declare_all (kernel, text, folder, error))
    return FALSE;
  if (record.params_size != kernel->params_size)
    return CUDAPIPE_FAIL (error, EFFECT,
        "%s: its struct Params has %u bytes, but its declarations make %zu. The struct must have "
        "one member for each of them, in the same order.",
        kernel->origin, record.params_size, kernel->params_size);

  kernel->has_variables = TRUE;
  kernel->binary = g_bytes_new (data, size + 1);
  return TRUE;
}
