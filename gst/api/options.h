/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the converter's options from a structure, which may be NULL. */
#pragma once

#include "render/rows/draw.h"
#include "render/settings.h"

gboolean cudapipe_read_convert_options (
    CudapipeSettings *settings, const GstStructure *options, GError **error);
gboolean cudapipe_read_crop_options (
    CudapipeSettings *settings, const GstStructure *options, GError **error);
/* Sets only the thickness and the text's size. */
gboolean cudapipe_read_draw_options (
    CudapipeDrawStyle *style, const GstStructure *options, GError **error);
