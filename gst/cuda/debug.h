/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A debug category for each module. */
#pragma once

#include <gst/gst.h>

/* Gives a file its default debug category. It is made on first use, since an application may call
 * into the library before, or without, loading the plugin. */
#define CUDAPIPE_DEBUG_CATEGORY(name, description) \
  G_GNUC_UNUSED static GstDebugCategory *debug_category (void) \
  { \
    static GstDebugCategory *category; \
    if (g_once_init_enter (&category)) \
      g_once_init_leave (&category, _gst_debug_category_new (name, 0, description)); \
    return category; \
  }

#define GST_CAT_DEFAULT debug_category ()
