/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Messages about stock elements that make a pipeline slow or its frames wrong. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* If the stock cudaupload or cudadownload is beside this element and copies frames, says once in
 * its life that ours are faster. Call it when the caps are set. */
void cudapipe_advise_on_stock_neighbors (GstBaseTransform *element);

/* If this element's input is 16-bit colour from pngdec, says what that decoder gets wrong. */
void cudapipe_advise_on_decoder (GstBaseTransform *element, GstVideoFormat format);
