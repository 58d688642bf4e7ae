/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/base/gstbasetransform.h>

/* If the stock cudaupload or cudadownload is beside this element, says once in its life that ours
 * are faster. Call it on the streaming thread. */
void cudapipe_advise_on_stock_neighbors (GstBaseTransform *element);
