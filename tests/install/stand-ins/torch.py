# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stands in for PyTorch, which cannot run on the emulator. Its tensors are NumPy's arrays."""

import numpy
from arrays import Consumed, enter_primary_context


def from_dlpack(producer):
    enter_primary_context()
    tensor = Consumed(producer)
    return numpy.frombuffer(tensor.tobytes(), numpy.float32).reshape(tensor.shape)
