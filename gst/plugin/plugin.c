/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's entry point. Everything else is in the library. */
#include <cudapipe/cudapipe.h>

#define PACKAGE "gst-cudapipe"

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudapipe,
    "Asynchronous CUDA upload, processing and download", cudapipe_register_elements,
    CUDAPIPE_VERSION, "LGPL", PACKAGE, PACKAGE)
