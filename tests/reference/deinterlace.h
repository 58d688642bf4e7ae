/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The deinterlacer of docs/conversion.md, in double precision. */
#pragma once

#include "reference/frame.h"

/* `fields` are the frames that hold five fields in a row, with NULL where the stream has none.
 * Fills `out` with code values that are clamped, but not rounded. */
void ref_deinterlace (const RefFrame *const fields[5], gboolean bottom, RefFrame *out);
