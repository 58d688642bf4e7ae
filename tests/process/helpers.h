/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudaprocess's tests need beside a converter: effects from the first frame on, and warnings.
 */
#pragma once

#include "support/converter.h"

/* Sets the properties before the start. Effects that are set later arrive once they have compiled.
 */
static inline Converter *
converter_new_started_with (const char *in, const char *out, const char *properties)
{
  g_autofree char *chain = g_strdup_printf (
      "cudapipeupload ! cudaprocess name=process %s ! cudapipedownload", properties);
  Converter *converter = converter_new_around (chain);

  gst_harness_set_sink_caps (converter->harness, caps_from_shorthand (out));
  gst_harness_set_src_caps (converter->harness, caps_from_shorthand (in));
  return converter;
}

/* Fails unless exactly one warning is waiting and has this in its text, or none if that is NULL. */
static inline void
assert_warning (Converter *converter, const char *part)
{
  for (const char *expected = part;; expected = NULL) {
    g_autoptr (GstMessage) message = gst_bus_pop_filtered (converter->bus, GST_MESSAGE_WARNING);
    g_autoptr (GError) error = NULL;

    if (!message && !expected)
      return;
    fail_unless (message != NULL, "nothing warned of %s", expected);
    gst_message_parse_warning (message, &error, NULL);
    fail_unless (
        expected && strstr (error->message, expected), "a warning says: %s", error->message);
  }
}
