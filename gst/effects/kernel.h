/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel file, read and parsed. Immutable, so any thread may use it. Needs no GPU. */
#pragma once

#include "effects/buffer.h"
#include "effects/param.h"
#include "effects/user-file.h"

#define CUDAPIPE_MAX_PARAMS_SIZE 2048
#define CUDAPIPE_MAX_SOURCE_SIZE (1 << 20) /* with all that it includes */
#define CUDAPIPE_MAX_BINARY_SIZE (64 << 20)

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
  CUDAPIPE_FIELD_BUFFER,   /* CudapipeImageArg */
  CUDAPIPE_FIELD_INPUT,    /* CudapipeImageArg, from another stream */
} CudapipeFieldKind;

/* One member of the kernel's Params struct. */
typedef struct {
  CudapipeFieldKind kind;
  char *name;
  gsize offset;

  GType result_type;  /* G_TYPE_INT, G_TYPE_UINT, G_TYPE_UINT64 or G_TYPE_FLOAT */
  guint result_count; /* 0 for a single value, else the length of the array */

  CudapipeParam *param; /* the property that sets a value, an image or a table; else NULL */
  CudapipeBuffer buffer;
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

  gboolean makes_alpha;
  gboolean by_field; /* interlaced frames are given to it one field at a time */
  /* It may keep variables of its own on the device, so two elements must not share its module. */
  gboolean has_variables;
  /* Its entry point may write a result or a buffer, so it must not see a pixel twice. */
  gboolean entry_writes;
  guint n_reads;               /* about how often a filter reads its input for one pixel */
  GStrv classes;               /* the labels that follow //!regions; may be NULL */
  gboolean resizes;            /* its input has not been scaled; only for a filter */
  CudapipeRatio resize_factor; /* of the size to propose */
  guint passes;                /* at least 1; more only for a filter */

  /* Frame kernels only. The grid has a thread for each span[0] x span[1] pixels. */
  guint block[2];
  guint span[2];
  guint shared_bytes;
  GStrv formats; /* known format names; NULL takes the stream's own */
  gboolean in_place;
  /* Built-in ones only. */
  gboolean is_told_format;   /* it is compiled for one format at a time */
  gboolean takes_any_format; /* whatever it lists, by way of kernels/effects/samples.cuh */

  char *about;        /* may be NULL */
  char *declarations; /* all its //! lines */
} CudapipeKernel;

/* Source, or a precompiled kernel if the name ends in .ptx, .cubin or .fatbin. Each file that is
 * looked for goes into `stamps`, which may be NULL, also on failure. */
CudapipeKernel *cudapipe_kernel_from_file (
    const char *path, CudapipeStamps *stamps, GError **error);
/* Files that it names are looked for in the working directory. */
CudapipeKernel *cudapipe_kernel_from_text (
    const char *origin, const char *text, CudapipeStamps *stamps, GError **error);
CudapipeKernel *cudapipe_kernel_built_in (const char *name, GError **error);
/* Sorted. */
GStrv cudapipe_built_in_names (void);

/* "pixel", "filter" or "frame". */
const char *cudapipe_entry_name (CudapipeEntry entry);

CudapipeKernel *cudapipe_kernel_ref (CudapipeKernel *kernel);
void cudapipe_kernel_unref (CudapipeKernel *kernel);
gboolean cudapipe_kernel_has_field (const CudapipeKernel *kernel, CudapipeFieldKind kind);

/* Appends a pixel or filter kernel, or any that has buffers, to a translation unit that has
 * included <cudapipe/kernel.cuh>. Its parts are then ::SCOPE::Params, and ::SCOPE::pixel or
 * ::SCOPE::filter. It leaves none of its macros behind, so kernels can follow each other, each with
 * a `scope` of its own. */
void cudapipe_kernel_append_source (const CudapipeKernel *kernel, const char *scope, GString *text);

/* A whole translation unit with this kernel alone. It is the module of a frame kernel, whose entry
 * is "frame"; for the others it serves to find mistakes before any caps are known. */
char *cudapipe_kernel_standalone_source (const CudapipeKernel *kernel);
/* The same, with a launch of the entry point, so that a function that is never defined is missed.
 */
char *cudapipe_kernel_launched_source (const CudapipeKernel *kernel);
/* The same in a namespace, which is where even a frame kernel lies when its buffers are filled. */
char *cudapipe_kernel_buffers_source (const CudapipeKernel *kernel);
/* The module of a frame kernel, with the record that lets its binary be loaded as a kernel file. */
char *cudapipe_kernel_exported_source (const CudapipeKernel *kernel);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeKernel, cudapipe_kernel_unref)
