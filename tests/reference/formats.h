/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference's own description of each format. It shares nothing with the plugin's. */
#pragma once

#include <glib.h>

typedef enum {
  REF_LOW_BITS, /* of a byte or a little-endian word */
  REF_HIGH_BITS,
  REF_BIG_ENDIAN,
  REF_TEN_BITS, /* three samples, then two bits of alpha or of nothing, in each 32-bit word */
  REF_FLOAT,
} RefStorage;

typedef struct {
  const char *name;
  /* The samples of one repeating group in memory order, with a space between planes. M is a
   * mosaic's sample, x is filler that holds 255, and _ is unused. */
  const char *samples;
  int depth;
  int group_width, group_height; /* the pixels that share a chroma sample */
  RefStorage storage;
} RefFormat;

/* The video/x-raw formats that this version of GStreamer has. */
const RefFormat *ref_formats (guint *n_formats);
const RefFormat *ref_format_find (const char *name);

gboolean ref_format_is_yuv (const RefFormat *format);
gboolean ref_format_is_gray (const RefFormat *format);
gboolean ref_format_is_mosaic (const RefFormat *format);
/* Channels are numbered Y U V A or R G B A. Returns 0 for one that the format lacks. */
int ref_format_depth (const RefFormat *format, int channel);
char ref_format_letter (const RefFormat *format, int channel);

/* Where a sample is: `bits` bits from bit `shift` of a word. */
typedef struct {
  int plane;
  gsize offset; /* in its row */
  int word_size, shift, bits;
} RefAddress;

RefAddress ref_format_address (const RefFormat *format, char letter, int x);
