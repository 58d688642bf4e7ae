/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel file, read and parsed. Immutable, so any thread may use it. Needs no GPU. */
#pragma once

#include <gst/gst.h>

#define CUDAPIPE_MAX_PARAMS_SIZE 2048

/* Stands in a frame kernel's formats for unclamped floating-point R'G'B'A. */
#define CUDAPIPE_FLOAT_FORMAT_NAME "float4"

typedef enum {
  CUDAPIPE_ENTRY_PIXEL,
  CUDAPIPE_ENTRY_FILTER,
  CUDAPIPE_ENTRY_FRAME,
} CudapipeEntry;

typedef enum {
  CUDAPIPE_FIELD_PARAM,    /* a value */
  CUDAPIPE_FIELD_IMAGE,    /* CudapipeImageArg, from a file */
  CUDAPIPE_FIELD_LUT,      /* CudapipeLutArg, from a file */
  CUDAPIPE_FIELD_PREVIOUS, /* CudapipeImageArg */
  CUDAPIPE_FIELD_REGIONS,  /* CudapipeRegionsArg */
  CUDAPIPE_FIELD_RESULT,   /* a device pointer */
} CudapipeFieldKind;

/* One member of the kernel's Params struct. */
typedef struct {
  CudapipeFieldKind kind;
  char *name;
  gsize offset;

  GType result_type;  /* G_TYPE_INT, G_TYPE_UINT, G_TYPE_UINT64 or G_TYPE_FLOAT */
  guint result_count; /* 0 for a single value, else the length of the array */
} CudapipeField;

typedef struct {
  char *origin; /* what messages call it: the file's name as given, or "kernel-source" */
  gboolean built_in;
  CudapipeEntry entry;

  /* Source form. `includes` goes at file scope, after <cudapipe/kernel.cuh>. `code` defines Params
   * and the entry point, and leaves no macro behind, so kernels can follow each other, each in
   * its own namespace. */
  char *includes;
  char *code;
  /* Precompiled form, ready for cuModuleLoadData. NULL with source. */
  GBytes *binary;

  CudapipeField *fields;
  guint n_fields;
  gsize params_size;

  guint passes; /* at least 1; more only for a filter */

  /* Frame kernels only. The grid has a thread for each span[0] x span[1] pixels. */
  guint block[2];
  guint span[2];
  guint shared_bytes;
  GStrv formats; /* known format names; NULL takes the stream's own */
  gboolean in_place;
} CudapipeKernel;

CudapipeKernel *cudapipe_kernel_ref (CudapipeKernel *kernel);
void cudapipe_kernel_unref (CudapipeKernel *kernel);
gboolean cudapipe_kernel_has_field (const CudapipeKernel *kernel, CudapipeFieldKind kind);

/* A whole translation unit with this kernel alone. It is the module of a frame kernel, whose entry
 * is "frame"; for the others it serves to find mistakes before any caps are known. */
char *cudapipe_kernel_standalone_source (const CudapipeKernel *kernel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeKernel, cudapipe_kernel_unref)
