/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's error domain. */
#include <cudapipe/error.h>

GQuark
cudapipe_error_quark (void)
{
  return g_quark_from_static_string ("cudapipe-error-quark");
}
