/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A temporary folder for each test. */
#include "support/scratch.h"

#include <ftw.h>
#include <gst/check/check.h>
#include <stdio.h>

static char *folder;

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *position)
{
  return remove (path);
}

static void
remove_folder (void)
{
  nftw (folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *
scratch_path (const char *name)
{
  if (!folder) {
    folder = g_dir_make_tmp ("cudapipe 'caf\xc3\xa9\" XXXXXX", NULL);
    fail_unless (folder != NULL);
    atexit (remove_folder);
  }
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return g_intern_string (path);
}

const char *
scratch_write_data (const char *name, const void *data, gssize size)
{
  const char *path = scratch_path (name);
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *aside = g_strconcat (path, "~", NULL);

  g_mkdir_with_parents (parent, 0700);
  fail_unless (g_file_set_contents_full (aside, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  fail_unless (rename (aside, path) == 0);
  return path;
}

const char *
scratch_write (const char *name, const char *text)
{
  return scratch_write_data (name, text, -1);
}

const char *
use_empty_cache (void)
{
  const char *path = scratch_path ("cache");

  g_setenv ("CUDAPIPE_CACHE_DIR", path, TRUE);
  return path;
}
