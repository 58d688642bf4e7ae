/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVIDIA's image library, if the loader can find it. */
#pragma once

#include "kernel-timer.h"

/* Its Gaussian blur of RGBA frames, reaching three times `sigma`. The time is NAN without NPP. */
KernelTime time_npp_blur (const char *shorthand, double sigma);
