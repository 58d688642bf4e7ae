/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <assert.h> and <cassert> for device code. NVRTC has the macro built in. */
