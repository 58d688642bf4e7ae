# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hand the frames of a GStreamer pipeline to PyTorch or CuPy, and back, with no copy."""

from .errors import Error
from .frame import Frame, Letterbox, Plane
from .pipeline import Pipeline
from .wrapping import wrap

__all__ = ["Error", "Frame", "Letterbox", "Pipeline", "Plane", "wrap"]
