/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for the toolkit's headers of the runtime. What device code uses of them is in the
 * prelude already. */
#pragma once
