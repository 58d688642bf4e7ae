/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel's //! lines. They fill in the kernel, and give the C++ of its Params struct. */
#pragma once

#include "effects/kernel.h"

/* A line of a user's file. */
typedef struct {
  const char *origin; /* the file's name, for messages */
  const char *folder; /* where the files that it names are */
  guint line;
} CudapipePlace;

typedef struct CudapipeDeclarations CudapipeDeclarations;

/* The kernel must outlive the result. */
CudapipeDeclarations *cudapipe_declarations_new (CudapipeKernel *kernel);
void cudapipe_declarations_free (CudapipeDeclarations *declarations);

/* `text` is what follows the //!. */
gboolean cudapipe_declarations_add (CudapipeDeclarations *declarations, const char *text,
    const CudapipePlace *place, GError **error);
/* Call once the kernel's entry is known. Returns the definition of Params and of its constants. */
char *cudapipe_declarations_finish (CudapipeDeclarations *declarations, GError **error);

/* Appends the #line directive for a place. No file name can break out of it. */
void cudapipe_place_mark (const CudapipePlace *place, GString *code);
/* FILE:LINE, for a message. */
char *cudapipe_place_describe (const CudapipePlace *place);
/* The path of a file that is named at this place. */
char *cudapipe_place_resolve (const CudapipePlace *place, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudapipeDeclarations, cudapipe_declarations_free)
