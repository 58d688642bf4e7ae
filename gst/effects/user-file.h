/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the files that users name: bounded, and whatever editor saved them. */
#pragma once

#include <glib.h>

/* Only a regular file of at most `limit` bytes. A NUL follows the contents. */
GBytes *cudapipe_file_read (const char *path, gsize limit, GError **error);

/* As UTF-8 with no byte order mark and with \n line ends. `origin` is for the message. */
char *cudapipe_text_decode (const char *origin, const char *data, gsize size, GError **error);
char *cudapipe_text_read (const char *path, gsize limit, GError **error);

/* Text that differs once the file has been saved, made or removed. */
char *cudapipe_file_stamp (const char *path);

/* What some files looked like, to tell later whether one was saved, made or removed. */
typedef GHashTable CudapipeStamps;

CudapipeStamps *cudapipe_stamps_new (void);
/* Call before reading the file, so that a save in between counts as a change. */
void cudapipe_stamps_add (CudapipeStamps *stamps, const char *path);
void cudapipe_stamps_merge (CudapipeStamps *stamps, CudapipeStamps *more);
/* Brings the stamps up to date. TRUE if any differed. */
gboolean cudapipe_stamps_refresh (CudapipeStamps *stamps);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeStamps, g_hash_table_unref)
