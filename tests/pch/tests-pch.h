/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The system's headers that the tests share, which the build compiles once. */
#include "../../gst/pch/library-pch.h"

#include <gst/app/app.h>
#include <gst/check/check.h>
