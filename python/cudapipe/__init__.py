# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hand the frames of a GStreamer pipeline to PyTorch or CuPy, and back, with no copy."""

from .batch import Batch
from .converter import convert, crop, draw
from .errors import Error, SourceError
from .frame import Frame, Letterbox, Plane
from .pipeline import Pipeline
from .source import SourceStats
from .sources import Sources
from .wrapping import wrap

__all__ = [
    "Batch",
    "Error",
    "Frame",
    "Letterbox",
    "Pipeline",
    "Plane",
    "SourceError",
    "SourceStats",
    "Sources",
    "convert",
    "crop",
    "draw",
    "wrap",
]
