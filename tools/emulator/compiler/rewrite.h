/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns preprocessed CUDA C++ into host C++, keeping every line where it was. */
#pragma once

char *emu_rewrite (const char *preprocessed);
