/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How every driver function begins: it is counted, checked and given the driver's one lock. */
#pragma once

#include "control.h"

#include <pthread.h>

/* Whatever cuda.h declares and we define is exported. */
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#define EMU_EXPORT __attribute__ ((visibility ("default")))

/* Exports a function under another version's name too. */
#define EMU_ALIAS(name, function) \
  EMU_EXPORT __typeof__ (function) (name) __attribute__ ((alias (G_STRINGIFY (function))))

/* It guards all of the driver's state. It is no GMutex because ThreadSanitizer cannot see those. */
extern pthread_mutex_t emu_lock;

typedef struct _EmuContext EmuContext;

typedef enum {
  EMU_NEEDS_NOTHING = 0,
  EMU_NEEDS_INIT = 1 << 0,
  /* Fails once a kernel has faulted. */
  EMU_NEEDS_HEALTH = 1 << 1 | EMU_NEEDS_INIT,
  EMU_NEEDS_CONTEXT = 1 << 2 | EMU_NEEDS_HEALTH,
  /* Goes on after an injected failure or a fault, and ends by returning call.late_error. */
  EMU_RELEASES = 1 << 3,
} EmuNeeds;

typedef struct {
  CUresult error, late_error;
  EmuContext *context;
} EmuCall;

EmuCall emu_call_begin (const char *function, EmuNeeds needs);
void emu_call_end (EmuCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmuCall, emu_call_end)

#define EMU_TRY(expression) \
  G_STMT_START \
  { \
    CUresult tried = (expression); \
    if (tried != CUDA_SUCCESS) \
      return tried; \
  } \
  G_STMT_END

#define EMU_BEGIN(needs) \
  g_auto (EmuCall) call = emu_call_begin (__func__, needs); \
  EMU_TRY (call.error)

/* Counts the present call as misuse, and says why on stderr. */
void emu_report_refusal (const char *format, ...) G_GNUC_PRINTF (1, 2);

#define EMU_REFUSE(error, ...) (emu_report_refusal (__VA_ARGS__), error)

#define EMU_REQUIRE(condition) \
  EMU_TRY ( \
      (condition) ? CUDA_SUCCESS : EMU_REFUSE (CUDA_ERROR_INVALID_VALUE, "needs %s", #condition))

/* After a fault, the driver stays broken for the whole process. */
void emu_break (CUresult error);
CUresult emu_health (void);

/* Host functions run on a stream's thread, and may not call the driver. */
void emu_forbid_calls_on_this_thread (void);
