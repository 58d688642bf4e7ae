/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* <stdbool.h> and <cstdbool> for device code. C++ has all of it built in. */
