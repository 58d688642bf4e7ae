/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The headers that are built into the library, for the compiler to include. */
#pragma once

#include <glib.h>

/* Their texts, by the name that includes them. Each file in kernels/ is <cudapipe/PATH>, and each
 * in kernels/std/ also has its bare name. Without a toolkit, there are also empty stand-ins for
 * those of its headers whose contents NVRTC has built in. */
GHashTable *cudapipe_headers (gboolean has_toolkit);
/* Changes whenever one of them does. */
const char *cudapipe_headers_digest (void);

/* The text behind a standard header's C or C++ name, or NULL if it is not one of ours. */
const char *cudapipe_standard_header (const char *name);
