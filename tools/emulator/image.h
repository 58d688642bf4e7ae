/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the emulated NVRTC gives as a cubin or as PTX: a line of header, then a host shared object
 * in base64. It is text because PTX must be, and because cuModuleLoadData is given no size. */
#pragma once

#include <glib.h>

typedef struct {
  gboolean is_ptx;
  int arch;
  int nvrtc_version;
} EmuImageInfo;

char *emu_image_pack (const EmuImageInfo *info, GBytes *shared_object);

gboolean emu_image_is_emulated (const char *image);

/* NULL if the image is damaged, or was made by another version or for another kind of CPU. */
GBytes *emu_image_unpack (const char *image, EmuImageInfo *info);

/* Whether kernels are compiled to use the rounding and FMA instructions of newer x86 CPUs. */
gboolean emu_image_uses_fma (void);
