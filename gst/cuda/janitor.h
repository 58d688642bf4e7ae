/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An earlier name for cudapipe_defer, until its last caller has changed. */
#pragma once

#include "cuda/deferred.h"

#define cudapipe_janitor_add(function, data) cudapipe_defer (NULL, function, data)
