/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "reference/frame.h"

#include <math.h>

static RefAddress
address_of (const RefFrame *frame, int channel, int x)
{
  return ref_format_address (&frame->format, ref_format_letter (&frame->format, channel), x);
}

static const RefPlane *
channel_in_plane (const RefFrame *frame, int plane, int *channel)
{
  for (*channel = 0; *channel < 4; ++*channel) {
    if (frame->channels[*channel].values && address_of (frame, *channel, 0).plane == plane)
      return &frame->channels[*channel];
  }
  return NULL;
}

int
ref_frame_rows (const RefFrame *frame, int plane)
{
  int channel;
  const RefPlane *samples = channel_in_plane (frame, plane, &channel);

  return samples ? samples->height : 0;
}

gsize
ref_frame_row_bytes (const RefFrame *frame, int plane)
{
  int channel;
  const RefPlane *samples = channel_in_plane (frame, plane, &channel);

  if (!samples)
    return 0;

  /* A row is made of whole groups; those of packed 4:2:2 hold two or six pixels. */
  int pixels = 1;
  if (frame->format.group_width > 1 && !strchr (frame->format.samples, ' '))
    pixels = frame->format.storage == REF_TEN_BITS ? 6 : 2;
  gsize group = address_of (frame, channel, pixels).offset - address_of (frame, channel, 0).offset;
  return (samples->width + pixels - 1) / pixels * group;
}

void
ref_frame_pad (RefFrame *frame, int row_padding, gsize gap)
{
  frame->size = 0;
  frame->needs_meta = !frame->is_tensor;
  for (int plane = 0; plane < 4 && ref_frame_rows (frame, plane); plane++) {
    frame->strides[plane] = (int) ref_frame_row_bytes (frame, plane) + row_padding;
    frame->offsets[plane] = frame->size + gap;
    frame->size =
        frame->offsets[plane] + (gsize) frame->strides[plane] * ref_frame_rows (frame, plane);
  }
}

void
ref_frame_follow_meta (RefFrame *frame, GstBuffer *buffer)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  if (meta) {
    memcpy (frame->offsets, meta->offset, sizeof frame->offsets);
    memcpy (frame->strides, meta->stride, sizeof frame->strides);
  }
}

static gsize
position_of (const RefFrame *frame, const RefAddress *address, int y)
{
  return frame->offsets[address->plane] + (gsize) y * frame->strides[address->plane] +
      address->offset;
}

static int
byte_shift (const RefFrame *frame, const RefAddress *address, int byte)
{
  return 8 * (frame->format.storage == REF_BIG_ENDIAN ? address->word_size - 1 - byte : byte);
}

static guint32
load_word (const RefFrame *frame, const guint8 *bytes, const RefAddress *address, int y)
{
  guint32 word = 0;

  for (int i = 0; i < address->word_size; i++)
    word |= (guint32) bytes[position_of (frame, address, y) + i] << byte_shift (frame, address, i);
  return word;
}

static guint32
mask_of (const RefAddress *address)
{
  return (guint32) (((G_GUINT64_CONSTANT (1) << address->bits) - 1) << address->shift);
}

static void
store_sample (const RefFrame *frame, guint8 *bytes, const RefAddress *address, int y, guint32 code)
{
  guint32 word = code << address->shift;

  if (frame->format.storage == REF_TEN_BITS)
    word |= load_word (frame, bytes, address, y) & ~mask_of (address);
  for (int i = 0; i < address->word_size; i++)
    bytes[position_of (frame, address, y) + i] = (guint8) (word >> byte_shift (frame, address, i));
}

/* Cuts off what does not fit, and takes only zero and normal numbers. */
static guint32
ieee_bits (double value, int bits)
{
  int fraction_bits = bits == 16 ? 10 : 23, bias = bits == 16 ? 15 : 127, exponent;
  double fraction = 2 * frexp (fabs (value), &exponent) - 1;

  if (value == 0)
    return 0;
  return (guint32) (value < 0) << (bits - 1) | (guint32) (exponent - 1 + bias) << fraction_bits |
      (guint32) ldexp (fraction, fraction_bits);
}

GstBuffer *
ref_frame_to_buffer (const RefFrame *frame)
{
  guint8 *bytes = g_malloc (frame->size);
  guint n_planes = 0;

  for (gsize i = 0; i < frame->size; i++)
    bytes[i] = (guint8) ((guint32) (i + 1) * 2654435761U >> 24);

  for (int c = 0; c < 4; c++) {
    const RefPlane *plane = &frame->channels[c];

    n_planes += ref_frame_rows (frame, c) > 0;
    for (int x = 0; x < plane->width; x++) {
      RefAddress address = address_of (frame, c, x);

      for (int y = 0; y < plane->height; y++)
        store_sample (frame, bytes, &address, y,
            frame->format.storage == REF_FLOAT ? ieee_bits (*ref_at (plane, x, y), address.bits)
                                               : (guint32) lround (*ref_at (plane, x, y)));
    }
  }

  GstBuffer *buffer = gst_buffer_new_wrapped (bytes, frame->size);
  if (frame->needs_meta) {
    RefFrame layout = *frame;
    gst_buffer_add_video_meta_full (buffer, 0, gst_video_format_from_string (frame->format.name),
        frame->width, frame->height, n_planes, layout.offsets, layout.strides);
  }
  return buffer;
}

static double
ieee_value (guint32 word, int bits)
{
  int fraction_bits = bits == 16 ? 10 : 23, bias = bits == 16 ? 15 : 127;
  int exponent = (int) (word >> fraction_bits) & (2 * bias + 1);
  double fraction = ldexp (word & ((1U << fraction_bits) - 1), -fraction_bits);
  double size = exponent ? ldexp (1 + fraction, exponent - bias) : ldexp (fraction, 1 - bias);

  return word >> (bits - 1) ? -size : size;
}

static gboolean
read_channel (RefFrame *frame, const GstMapInfo *map, int channel)
{
  const RefPlane *plane = &frame->channels[channel];

  for (int x = 0; x < plane->width; x++) {
    RefAddress address = address_of (frame, channel, x);

    if (position_of (frame, &address, plane->height - 1) + address.word_size > map->size)
      return FALSE;
    for (int y = 0; y < plane->height; y++) {
      guint32 word = load_word (frame, map->data, &address, y);
      guint32 code = (word & mask_of (&address)) >> address.shift;

      if (frame->format.storage != REF_TEN_BITS && (word & ~mask_of (&address)))
        return FALSE;
      *ref_at (plane, x, y) =
          frame->format.storage == REF_FLOAT ? ieee_value (code, address.bits) : code;
    }
  }
  return TRUE;
}

static gboolean
filler_is_opaque (const RefFrame *frame, const guint8 *bytes)
{
  for (int x = 0; strchr (frame->format.samples, 'x') && x < frame->width; x++) {
    RefAddress address = ref_format_address (&frame->format, 'x', x);

    for (int y = 0; y < frame->height; y++) {
      if (load_word (frame, bytes, &address, y) != 255)
        return FALSE;
    }
  }
  return TRUE;
}

gboolean
ref_frame_read (RefFrame *frame, GstBuffer *buffer)
{
  gboolean sound = TRUE;
  GstMapInfo map;

  ref_frame_follow_meta (frame, buffer);
  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return FALSE;
  for (int c = 0; c < 4; c++)
    sound = sound && read_channel (frame, &map, c);
  sound = sound && filler_is_opaque (frame, map.data);
  gst_buffer_unmap (buffer, &map);
  return sound;
}
