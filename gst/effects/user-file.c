/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the files that users name, and notices when they change. */
#include "effects/user-file.h"

#include "cuda/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <gst/tag/tag.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"

static gboolean
read_open_file (int fd, const char *name, gsize limit, GBytes **contents, GError **error)
{
  struct stat status;

  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode))
    return CUDAPIPE_FAIL (error, EFFECT, "%s is not a regular file", name);
  if ((guint64) status.st_size > limit)
    return CUDAPIPE_FAIL (
        error, EFFECT, "%s is larger than the limit of %" G_GSIZE_FORMAT " MiB", name, limit >> 20);

  g_autofree char *data = g_try_malloc (status.st_size + 1);
  gssize size = 0;
  if (!data)
    return CUDAPIPE_FAIL (error, EFFECT, "there is no memory to read %s", name);
  while (size < status.st_size) {
    gssize got = read (fd, data + size, status.st_size - size);
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR)
      return CUDAPIPE_FAIL (error, EFFECT, "cannot read %s: %s", name, g_strerror (errno));
    size += MAX (got, 0);
  }
  data[size] = '\0';
  *contents = g_bytes_new_take (g_steal_pointer (&data), size);
  return TRUE;
}

GBytes *
cudapipe_file_read (const char *path, gsize limit, GError **error)
{
  g_autofree char *name = g_utf8_make_valid (path, -1);
  GBytes *contents = NULL;
  /* Opening a named pipe would otherwise wait for a writer. */
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

  if (fd < 0) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "cannot open %s: %s", name,
        g_strerror (errno));
    return NULL;
  }
  read_open_file (fd, name, limit, &contents, error);
  close (fd);
  return contents;
}

char *
cudapipe_text_decode (const char *origin, const char *data, gsize size, GError **error)
{
  gsize mark = size >= 3 && memcmp (data, UTF8_MARK, 3) == 0 ? 3 : 0;

  /* Decoding would stop at a NUL, and lose the rest. UTF-16 has them, after a mark of its own. */
  if (memchr (data, '\0', size) && (guint8) data[0] < 0xfe) {
    g_set_error (error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "%s is not a text file", origin);
    return NULL;
  }
  /* GLib aborts where it finds no memory, and a table's text may be hundreds of megabytes. A
   * conversion may hold its output and one of twice the size. */
  gpointer room = g_try_malloc (3 * size + 1);
  if (!room) {
    g_set_error (
        error, CUDAPIPE_ERROR, CUDAPIPE_ERROR_EFFECT, "there is no memory to read %s", origin);
    return NULL;
  }
  g_free (room);

  char *text = gst_tag_freeform_string_to_utf8 (data + mark, size - mark, NULL);
  if (!text)
    return g_strdup ("");

  char *out = text;
  for (const char *in = text; *in; in++) {
    if (in[0] == '\xc2' && in[1] == '\xa0') {
      /* Text that is pasted from a web page has no-break spaces. */
      *out++ = ' ';
      in++;
    } else if (*in != '\r') {
      *out++ = *in;
    } else if (in[1] != '\n') {
      *out++ = '\n';
    }
  }
  *out = '\0';
  return text;
}

char *
cudapipe_text_read (const char *path, gsize limit, GError **error)
{
  g_autoptr (GBytes) bytes = cudapipe_file_read (path, limit, error);
  g_autofree char *name = g_utf8_make_valid (path, -1);

  if (!bytes)
    return NULL;
  return cudapipe_text_decode (
      name, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error);
}

char *
cudapipe_file_stamp (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0)
    return g_strdup ("missing");
  return g_strdup_printf ("%ju %jd %jd.%ld %jd.%ld", (uintmax_t) status.st_ino,
      (intmax_t) status.st_size, (intmax_t) status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
      (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

CudapipeStamps *
cudapipe_stamps_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

void
cudapipe_stamps_add (CudapipeStamps *stamps, const char *path)
{
  if (stamps && !g_hash_table_contains (stamps, path))
    g_hash_table_insert (stamps, g_strdup (path), cudapipe_file_stamp (path));
}

void
cudapipe_stamps_merge (CudapipeStamps *stamps, CudapipeStamps *more)
{
  GHashTableIter iter;
  gpointer path, stamp;

  g_hash_table_iter_init (&iter, more);
  while (g_hash_table_iter_next (&iter, &path, &stamp))
    g_hash_table_insert (stamps, g_strdup (path), g_strdup (stamp));
}

gboolean
cudapipe_stamps_refresh (CudapipeStamps *stamps)
{
  GHashTableIter iter;
  gpointer path, stamp;
  gboolean changed = FALSE;

  g_hash_table_iter_init (&iter, stamps);
  while (g_hash_table_iter_next (&iter, &path, &stamp)) {
    char *now = cudapipe_file_stamp (path);
    changed |= !g_str_equal (now, stamp);
    g_hash_table_iter_replace (&iter, now);
  }
  return changed;
}
