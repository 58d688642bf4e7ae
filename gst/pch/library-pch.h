/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The system's headers take longer to compile than most files do, so the build compiles them once.
 * A file must still include what it uses, which tools/lint checks. */
#include <cuda.h>
#include <gio/gio.h>
#include <gst/base/base.h>
#include <gst/gst.h>
#include <gst/video/video.h>
#include <math.h>
