/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The copies of NVRTC on this machine. Loading one takes from 10 ms to half a second, so what it
 * can do is kept in the disk cache, and it is loaded only to compile. */
#pragma once

#include <glib.h>

#define CUDAPIPE_MAX_ARCHITECTURES 64

typedef struct {
  gint32 version; /* 13000 for 13.0, as the driver's is written */
  gint32 n_architectures;
  gint32 architectures[CUDAPIPE_MAX_ARCHITECTURES];
} CudapipeNvrtcAbilities;

/* Lives as long as the process. */
typedef struct {
  char *path;
  char *identity; /* changes whenever its output might */
  CudapipeNvrtcAbilities abilities;
} CudapipeNvrtc;

typedef gboolean (*CudapipeNvrtcFilter) (const CudapipeNvrtc *nvrtc, gconstpointer data);

/* The first copy, in the order of the search, that `accept` takes; any, if that is NULL. Returns
 * NULL with no error if there are copies and it takes none. */
const CudapipeNvrtc *cudapipe_nvrtc_find (
    CudapipeNvrtcFilter accept, gconstpointer data, GError **error);

/* Where that search looks, in words. */
char *cudapipe_nvrtc_describe_search (void);

/* The copy in one toolkit, whatever the environment says. */
const CudapipeNvrtc *cudapipe_nvrtc_of_toolkit (const char *toolkit, GError **error);

/* Compiles to NUL-terminated PTX or to a cubin. `headers` maps names to their text. The
 * process may exit or fork meanwhile, on any thread. */
GBytes *cudapipe_nvrtc_compile (const CudapipeNvrtc *nvrtc, const char *source, GHashTable *headers,
    GPtrArray *options, gboolean ptx, GString *warnings, GError **error);
