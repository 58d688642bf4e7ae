/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types of the elements. */
#pragma once

#include <gst/gst.h>

GType cudapipe_batch_get_type (void);
GType cudapipe_upload_get_type (void);
GType cudapipe_process_get_type (void);
GType cudapipe_download_get_type (void);
GType cudapipe_mix_get_type (void);
