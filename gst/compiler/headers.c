/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The headers that are built into the library, for the compiler to include. */
#include "compiler/headers.h"

#include "compiler/resource.h"
#include "engine-headers.h"
#include "kernel-headers.h"

#define HEADERS_PATH "/cudapipe/headers/"
#define STANDARD_FOLDER "cudapipe/std/"

typedef struct {
  GHashTable *with_toolkit, *without_toolkit;
  char *digest;
} Headers;

/* `folder` is relative to kernels/, and is empty or ends in a slash. */
static void
add_folder (GHashTable *texts, GChecksum *checksum, GResource *resource, const char *folder)
{
  g_autofree char *folder_path = g_strconcat (HEADERS_PATH, folder, NULL);
  g_auto (GStrv) children = cudapipe_resource_list (resource, folder_path);

  for (guint i = 0; children[i]; i++) {
    g_autofree char *name = g_strconcat (folder, children[i], NULL);
    g_autofree char *path = g_strconcat (HEADERS_PATH, name, NULL);

    if (g_str_has_suffix (name, "/")) {
      add_folder (texts, checksum, resource, name);
      continue;
    }
    g_autoptr (GBytes) bytes = g_resource_lookup_data (resource, path, 0, NULL);
    char *text = g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));

    g_checksum_update (checksum, (const guchar *) path, -1);
    g_checksum_update (checksum, (const guchar *) text, -1);
    g_hash_table_insert (texts, g_strconcat ("cudapipe/", name, NULL), text);
  }
}

static void
add_header (Headers *headers, const char *name, const char *text)
{
  g_hash_table_insert (headers->with_toolkit, (gpointer) name, (gpointer) text);
  g_hash_table_insert (headers->without_toolkit, (gpointer) name, (gpointer) text);
}

/* <math.h> is also <cmath>. */
static void
add_standard_names (Headers *headers, const char *name, const char *text)
{
  add_header (headers, name, text);
  add_header (headers, g_strdup_printf ("c%.*s", (int) strcspn (name, "."), name), text);
}

static gpointer
read_headers (gpointer unused)
{
  static const char *const built_into_nvrtc[] = { "cuda_runtime.h", "cuda_runtime_api.h",
    "device_launch_parameters.h", "device_functions.h", "vector_functions.h", "vector_types.h" };
  static Headers headers;
  g_autoptr (GHashTable) files = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  GHashTableIter iter;
  gpointer name, text;

  add_folder (files, checksum, cudapipe_resource (cudapipe_headers_get_resource), "");
  add_folder (files, checksum, cudapipe_resource (cudapipe_engine_get_resource), "");
  headers.digest = g_strdup (g_checksum_get_string (checksum));
  headers.with_toolkit = g_hash_table_new (g_str_hash, g_str_equal);
  headers.without_toolkit = g_hash_table_new (g_str_hash, g_str_equal);

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &name, &text);) {
    add_header (&headers, name, text);
    if (g_str_has_prefix (name, STANDARD_FOLDER))
      add_standard_names (&headers, (char *) name + strlen (STANDARD_FOLDER), text);
  }
  /* A second copy under the short name would defeat #pragma once. */
  add_header (&headers, "kernel.cuh", "#include <cudapipe/kernel.cuh>\n");
  for (guint i = 0; i < G_N_ELEMENTS (built_into_nvrtc); i++)
    g_hash_table_insert (headers.without_toolkit, (gpointer) built_into_nvrtc[i], "");
  return &headers;
}

static const Headers *
embedded_headers (void)
{
  static GOnce once = G_ONCE_INIT;
  return g_once (&once, read_headers, NULL);
}

GHashTable *
cudapipe_headers (gboolean has_toolkit)
{
  return has_toolkit ? embedded_headers ()->with_toolkit : embedded_headers ()->without_toolkit;
}

const char *
cudapipe_headers_digest (void)
{
  return embedded_headers ()->digest;
}

const char *
cudapipe_standard_header (const char *name)
{
  if (strchr (name, '/') || g_str_has_suffix (name, ".cuh"))
    return NULL;
  return g_hash_table_lookup (cudapipe_headers (TRUE), name);
}
