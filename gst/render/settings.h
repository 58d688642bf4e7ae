/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of cudaprocess that shape the conversion. */
#pragma once

#include "render/request.h"

typedef enum {
  CUDAPIPE_DEINTERLACE_AUTO,
  CUDAPIPE_DEINTERLACE_ALWAYS,
  CUDAPIPE_DEINTERLACE_NEVER,
} CudapipeDeinterlace;

typedef struct {
  CudapipeFraming framing; /* its direction is the property's, which may be AUTO */
  CudapipeOptions options;
  gboolean post_messages;
  CudapipeDeinterlace deinterlace;
  /* As many numbers as were given, which is checked when a tensor is made. */
  guint n_means, n_stds;
} CudapipeSettings;

void cudapipe_settings_init (CudapipeSettings *settings);

/* New, floating specs by id, with NULL before the first and after the last, for an element or a
 * function that takes some of them. Free the array with g_free. */
GParamSpec **cudapipe_settings_new_specs (void);

/* Installs them with ids from 1, and gives the first id that is left. */
guint cudapipe_settings_install_properties (GObjectClass *element_class);
void cudapipe_settings_set_property (CudapipeSettings *settings, guint id, const GValue *value);
void cudapipe_settings_get_property (const CudapipeSettings *settings, guint id, GValue *value);

/* Copies one property's value, and says whether that has changed `to`. */
gboolean cudapipe_settings_copy_property (
    CudapipeSettings *to, const CudapipeSettings *from, guint id);
/* The specs of all of them, by id, with NULL before the first and after the last. */
GParamSpec *const *cudapipe_settings_get_specs (void);

gboolean cudapipe_settings_check_for_tensor (const CudapipeSettings *settings, GError **error);
/* If the layout is a tensor's, checks the settings for it, and suits `options` to its channels. */
gboolean cudapipe_settings_suit_tensor (const CudapipeSettings *settings,
    const CudapipeLayout *layout, CudapipeOptions *options, GError **error);
