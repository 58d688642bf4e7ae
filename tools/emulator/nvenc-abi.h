/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The few numbers and field positions of NVENC's binary interface that the stand-in needs. They are
 * the same in versions 11.1 and 12.0. The callers' structs go on past the last field named here. */
#pragma once

#include <glib.h>
#include <stddef.h>

#define NVENC_VERSION_12_0 (12 << 4)

typedef enum {
  NVENC_SUCCESS = 0,
  NVENC_INVALID_PARAM = 8,
  NVENC_FAILED = 20,
  NVENC_UNIMPLEMENTED = 22,
} NvencStatus;

/* Places in the table of functions. */
enum {
  NVENC_COUNT_PROFILES = 2,
  NVENC_LIST_PROFILES = 3,
  NVENC_LIST_CODECS = 4,
  NVENC_LIST_FORMATS = 6,
  NVENC_GET_CAPABILITY = 7,
  NVENC_COUNT_PRESETS = 8,
  NVENC_LIST_PRESETS = 9,
  NVENC_GET_PRESET = 10,
  NVENC_INITIALIZE = 11,
  NVENC_CREATE_HOST_INPUT = 12,
  NVENC_CREATE_BITSTREAM = 14,
  NVENC_DESTROY_BITSTREAM = 15,
  NVENC_ENCODE_PICTURE = 16,
  NVENC_LOCK_BITSTREAM = 17,
  NVENC_UNLOCK_BITSTREAM = 18,
  NVENC_GET_HEADERS = 22,
  NVENC_MAP_RESOURCE = 25,
  NVENC_UNMAP_RESOURCE = 26,
  NVENC_CLOSE_SESSION = 27,
  NVENC_OPEN_SESSION = 29,
  NVENC_REGISTER_RESOURCE = 30,
  NVENC_UNREGISTER_RESOURCE = 31,
  NVENC_RECONFIGURE = 32,
  NVENC_GET_LAST_ERROR = 37,
  NVENC_SET_STREAMS = 38,
  NVENC_GET_TUNED_PRESET = 39,
  NVENC_N_FUNCTIONS = 41,
};

/* Under GStreamer's names for the same bytes. */
enum {
  NVENC_FORMAT_NV12 = 0x1,
  NVENC_FORMAT_YV12 = 0x10,
  NVENC_FORMAT_I420 = 0x100,
  NVENC_FORMAT_BGRA = 0x1000000,
  NVENC_FORMAT_RGBA = 0x10000000,
};

/* Capabilities. */
enum {
  NVENC_WIDTH_MAX = 16,
  NVENC_HEIGHT_MAX = 17,
  NVENC_WIDTH_MIN = 45,
  NVENC_HEIGHT_MIN = 46,
};

#define NVENC_END_OF_STREAM 0x8
#define NVENC_PICTURE_IDR 3

typedef void (*NvencFunction) (void);

typedef struct {
  guint32 words[4];
} NvencGuid;

static const NvencGuid NVENC_CODEC_H264 = { { 0x6bc82762, 0x4ca44e63, 0x501e85aa, 0xbff621f3 } };
static const NvencGuid NVENC_PROFILE_HIGH = { { 0xe7cbc309, 0x4b894f7a, 0x37d52aaf, 0x10e32bc9 } };
static const NvencGuid NVENC_PRESET_DEFAULT = { { 0xb2dfb705, 0x4c494ebd, 0xa7245f9b,
    0x87e5d377 } };

typedef struct {
  guint8 unused[8];
  NvencFunction slots[NVENC_N_FUNCTIONS];
} NvencFunctions;

typedef struct {
  guint8 unused[8];
  void *context;
} NvencOpen;

typedef struct {
  guint8 unused[4];
  guint32 which;
} NvencCapability;

typedef struct {
  guint8 unused[4];
  guint32 room;
  guint8 also_unused[8];
  void *data;
  guint32 *size;
} NvencHeaders;

typedef struct {
  guint8 unused[8];
  guint32 width, height, pitch;
  guint64 pointer;
  void *resource;
  guint32 format;
} NvencRegister;

typedef struct {
  guint8 unused[16];
  void *resource, *mapped;
  guint32 format;
} NvencMap;

typedef struct {
  guint8 unused[16];
  void *bitstream;
} NvencCreateBitstream;

typedef struct {
  guint8 unused[16];
  guint32 flags;
  guint64 timestamp, duration;
  void *mapped, *bitstream;
} NvencPicture;

typedef struct {
  guint8 unused[8];
  void *bitstream;
  guint8 also_unused[20];
  guint32 size;
  guint64 timestamp, duration;
  const void *data;
  guint32 picture_type;
} NvencLock;

G_STATIC_ASSERT (offsetof (NvencHeaders, size) == 24);
G_STATIC_ASSERT (offsetof (NvencRegister, format) == 40);
G_STATIC_ASSERT (offsetof (NvencMap, format) == 32);
G_STATIC_ASSERT (offsetof (NvencPicture, bitstream) == 48);
G_STATIC_ASSERT (offsetof (NvencLock, picture_type) == 64);
