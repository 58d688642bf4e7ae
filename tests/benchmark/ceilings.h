/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the hardware does with no pipeline in the way. */
#pragma once

#include <glib.h>

/* Frames a second between pinned memory and the GPU, which it also reports as the link's `what`.
 * With both sizes, the copies run at once. */
double measure_link (const char *what, gsize bytes_up, gsize bytes_down);

/* Bytes read plus bytes written, a second, by a large copy on the GPU. Measured once. */
double device_copy_rate (void);
void report_device_copy_rate (void);
