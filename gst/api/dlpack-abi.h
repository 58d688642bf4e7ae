/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of DLPack 1.0's binary interface that we use. */
#pragma once

#include <glib.h>

enum {
  DL_CPU = 1,
  DL_CUDA = 2
};
enum {
  DL_INT,
  DL_UINT,
  DL_FLOAT
};

#define DL_FLAG_READ_ONLY 1

typedef struct {
  guint8 code, bits;
  guint16 lanes;
} DlType;

typedef struct {
  gpointer data;
  gint32 device_type, device_id;
  gint32 rank;
  DlType type;
  gint64 *shape;
  gint64 *strides; /* in elements; NULL for a dense array */
  guint64 byte_offset;
} DlTensor;

typedef struct DlManaged {
  DlTensor tensor;
  gpointer owner;
  void (*deleter) (struct DlManaged *self);
} DlManaged;

typedef struct DlVersioned {
  guint32 major, minor;
  gpointer owner;
  void (*deleter) (struct DlVersioned *self);
  guint64 flags;
  DlTensor tensor;
} DlVersioned;
