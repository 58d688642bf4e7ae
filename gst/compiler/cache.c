/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The disk cache of compiled code: a file for each entry, named after a digest of its key, with a
 * header that shows any damage. */
#include "compiler/cache.h"

#include "cuda/debug.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

CUDAPIPE_DEBUG_CATEGORY ("cudapipe-cache", "The disk cache of compiled kernels")

#define MAGIC "CUDAPIPE"
#define VERSION 1
#define SUFFIX ".cudapipe"
#define DIGEST_SIZE 32
#define DEFAULT_LIMIT_MIB 256

typedef struct {
  char magic[8];
  guint32 version;
  guint32 size;
  guint8 digest[DIGEST_SIZE]; /* of the entry's name and contents */
} Header;

typedef struct {
  char *path;
  guint64 size;
  gint64 last_used;
} Entry;

char *
cudapipe_cache_directory (void)
{
  const char *chosen = g_getenv ("CUDAPIPE_CACHE_DIR");

  if (chosen && *chosen)
    return g_strdup (chosen);
  return g_build_filename (g_get_user_cache_dir (), "cudapipe", NULL);
}

static guint64
size_limit (void)
{
  const char *text = g_getenv ("CUDAPIPE_CACHE_MIB");
  guint64 mib;

  if (!text || !g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT32, &mib, NULL))
    mib = DEFAULT_LIMIT_MIB;
  return mib << 20;
}

static char *
entry_path (const char *directory, const char *name)
{
  return g_strconcat (directory, G_DIR_SEPARATOR_S, name, SUFFIX, NULL);
}

static Header
make_header (const char *name, const void *contents, gsize size)
{
  Header header = { MAGIC, VERSION, size, { 0 } };
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  gsize digest_size = DIGEST_SIZE;

  g_checksum_update (checksum, (const guchar *) name, -1);
  g_checksum_update (checksum, contents, size);
  g_checksum_get_digest (checksum, header.digest, &digest_size);
  return header;
}

/* What is wrong with an entry's file, or NULL. */
static const char *
find_fault (const char *name, const char *data, gsize size)
{
  Header found;

  if (size < sizeof found)
    return "is cut short";
  memcpy (&found, data, sizeof found);

  Header expected = make_header (name, data + sizeof found, size - sizeof found);
  if (memcmp (found.magic, MAGIC, sizeof found.magic) != 0)
    return "is not a cache entry";
  if (found.version != VERSION)
    return "is from another version";
  if (found.size > expected.size)
    return "is cut short";
  return memcmp (&found, &expected, sizeof found) != 0 ? "is damaged" : NULL;
}

GBytes *
cudapipe_cache_load (const char *key)
{
  g_autofree char *directory = cudapipe_cache_directory ();
  g_autofree char *name = g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);
  g_autofree char *path = entry_path (directory, name);
  g_autofree char *data = NULL;
  struct stat status;
  const char *fault;
  gsize size = 0;

  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode))
    fault = "is not there";
  else if ((guint64) status.st_size > size_limit ())
    fault = "is larger than CUDAPIPE_CACHE_MIB allows";
  else if (!g_file_get_contents (path, &data, &size, NULL))
    fault = "cannot be read";
  else
    fault = find_fault (name, data, size);
  if (fault) {
    GST_INFO ("miss: %s %s", path, fault);
    return NULL;
  }

  GST_INFO ("hit: %s", path);
  /* Eviction goes by modification time, since access times are often not kept. */
  (void) utimensat (AT_FDCWD, path, NULL, 0);
  return g_bytes_new (data + sizeof (Header), size - sizeof (Header));
}

static void
clear_entry (gpointer entry)
{
  g_free (((Entry *) entry)->path);
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const Entry *) a)->last_used, second = ((const Entry *) b)->last_used;
  return (first < second) - (first > second);
}

/* Includes the temporary files of writers that died, and nothing that is not ours. */
static GArray *
list_entries (const char *directory)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GDir) listing = g_dir_open (directory, 0, NULL);

  g_array_set_clear_func (entries, clear_entry);
  for (const char *name; listing && (name = g_dir_read_name (listing));) {
    g_autofree char *path = g_build_filename (directory, name, NULL);
    gsize digits = strspn (name, "0123456789abcdef");
    struct stat status;

    if (digits != 2 * DIGEST_SIZE || !g_str_has_prefix (name + digits, SUFFIX) ||
        stat (path, &status) != 0)
      continue;
    Entry entry = { g_steal_pointer (&path), status.st_size,
      status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 };
    g_array_append_val (entries, entry);
  }
  return entries;
}

static void
shrink_to (const char *directory, guint64 limit)
{
  g_autoptr (GArray) entries = list_entries (directory);
  guint64 total = 0;

  g_array_sort (entries, newest_first);
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index (entries, Entry, i);
    total += entry->size;
    if (total > limit)
      (void) unlink (entry->path);
  }
}

void
cudapipe_cache_store (const char *key, GBytes *contents)
{
  g_autofree char *directory = cudapipe_cache_directory ();
  g_autofree char *name = g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);
  g_autofree char *path = entry_path (directory, name);
  guint64 limit = size_limit ();
  gsize size;
  const guint8 *data = g_bytes_get_data (contents, &size);

  if (sizeof (Header) + size > limit || g_mkdir_with_parents (directory, 0700) != 0) {
    GST_INFO ("not kept: the cache is off or too small, or %s cannot be made", directory);
    return;
  }

  Header header = make_header (name, data, size);
  g_autoptr (GByteArray) file = g_byte_array_sized_new (sizeof header + size);
  g_byte_array_append (file, (const guint8 *) &header, sizeof header);
  g_byte_array_append (file, data, size);

  /* Written aside and renamed. The checksum, not an fsync, covers a power cut. */
  if (g_file_set_contents_full (path, (const char *) file->data, file->len,
          G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL))
    shrink_to (directory, limit);
  else
    GST_INFO ("not kept: %s cannot be written", path);
}
