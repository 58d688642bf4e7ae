/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives cudaprocess as a black box, and compares its frames with the reference's.
 *
 * A conversion is written "NV12 64x48 colorimetry=bt709 > RGBA 32x24 | method=area": the input
 * caps, what downstream asks for, and any properties. A tensor is written "float32 3:32:24:1". */
#pragma once

#include "reference/convert.h"
#include "support/suite.h"

typedef struct {
  GstHarness *harness;
  GstElement *process;
  GstBus *bus;
} Converter;

/* Call before a test's first conversion. */
void use_generic_kernels (void);
/* For the conversions that start from now on: "general", "specialized" or "generic". */
void use_kernels (const char *which);

GstCaps *caps_from_shorthand (const char *shorthand);
RefFrame *frame_from_shorthand (const char *shorthand, RefPattern pattern);

/* Around `chain`, which has one cudaprocess named "process". */
Converter *converter_new_around (const char *chain);
/* Around cudapipeupload ! cudaprocess ! cudapipedownload. */
Converter *converter_new (const char *in, const char *out, const char *properties);
void converter_free (Converter *converter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Converter, converter_free)

void converter_set (Converter *converter, const char *properties);
/* These take the buffer. */
void converter_push (Converter *converter, GstBuffer *buffer);
GstBuffer *converter_run (Converter *converter, GstBuffer *buffer);
/* Expects the buffer to be refused, and returns the text of every error and warning. */
char *converter_refusal (Converter *converter, GstBuffer *buffer);

GstCaps *converter_output_caps (Converter *converter);
RefFrame *read_frame (const GstCaps *caps, GstBuffer *buffer);
/* The element's output for `in`. */
RefFrame *converter_convert (Converter *converter, const RefFrame *in);

/* Fails unless each sample of `got` is near the reference's exact, unrounded value:
 *
 *   up to 12 bits   0.75 of a code, of which rounding itself takes 0.5
 *   deeper          1.5 codes
 *   float32         2e-5, over `std`
 *   float16         that, and half a unit in the last place
 *
 * Where light is converted, an error of 2e-6 in linear light is allowed on top. */
void assert_matches_reference (
    const RefFrame *got, const RefFrame *in, const char *properties, const char *what);
void assert_same_samples (const RefFrame *got, const RefFrame *expected, const char *what);

guint64 converter_statistic (Converter *converter, const char *name);

/* Runs one conversion on a seeded frame, and compares. */
void check (const char *conversion, ...) G_GNUC_PRINTF (1, 2);
void check_pattern (RefPattern pattern, const char *conversion, ...) G_GNUC_PRINTF (2, 3);
