# SPDX-License-Identifier: LGPL-2.1-or-later
"""A CUDA array from another library, as a sample for appsrc."""

import ctypes
import math
from typing import Any

from .errors import Error
from .frame import Frame, picture_size
from .library import CUDA_DEVICE, DEFAULT_STREAM, Cudapipe, GLib, Gst, GstVideo

_get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_Copy = Gst.BufferCopyFlags
_SHALLOW = _Copy.FLAGS | _Copy.TIMESTAMPS | _Copy.META | _Copy.MEMORY


def _parse(caps: Gst.Caps | str) -> Gst.Caps:
    parsed = Gst.Caps.from_string(caps) if isinstance(caps, str) else caps
    if parsed is None:
        raise Error(f"{caps!r} is not valid caps.")
    return parsed


def guess_caps(shape: tuple[int, ...]) -> str:
    match shape:
        case (height, width):
            name = "GRAY8"
        case (height, width, 1 | 3 | 4 as channels):
            name = {1: "GRAY8", 3: "RGB", 4: "RGBA"}[channels]
        case (3, height, width):
            name = "RGBP"
        case _:
            raise Error(f"An array of shape {shape} is not plainly a picture, so give its caps.")
    return (
        f"video/x-raw(memory:CUDAMemory),format={name},width={width},height={height},framerate=0/1"
    )


def export(array: Any, stream: int) -> tuple[list[Any], int]:
    """A list that holds the array's capsule, and the address of its DLTensor."""
    # An unversioned capsule points straight at its DLTensor. It is never marked as used, so
    # dropping it calls the producer's deleter.
    held = [array.__dlpack__(stream=stream)]
    return held, _get_pointer(held[0], b"dltensor")


def share(held: list[Any], tensor: int, caps: Gst.Caps, stream: int) -> Gst.Buffer:
    """Makes a buffer of what `export` gave."""
    try:
        return Cudapipe.buffer_new_from_dlpack(tensor, caps, stream, held.clear)
    except GLib.Error as error:
        held.clear()
        raise Error(error.message) from None


def _add_regions(buffer: Gst.Buffer, caps: Gst.Caps, regions: Any) -> None:
    """Rounds outwards, so that an effect that hides a region leaves none of it."""
    # One call, where reading a GPU's array number by number would wait for it each time.
    for region in regions.tolist() if hasattr(regions, "tolist") else regions:
        try:
            left, top, right, bottom = map(float, region)
        except (TypeError, ValueError):
            raise Error(f"A region is four numbers, x1, y1, x2, y2, not {region!r}.") from None
        if not (left <= right and top <= bottom):
            raise Error(f"The region {region!r} is not x1, y1, x2, y2 with x1 <= x2 and y1 <= y2.")
        width, height = picture_size(caps)
        if width is None or height is None:
            raise Error("Only a picture can have regions.")
        left, right = (min(max(x, 0), width) for x in (left, right))
        top, bottom = (min(max(y, 0), height) for y in (top, bottom))
        if left < right and top < bottom:
            x, y = math.floor(left), math.floor(top)
            GstVideo.buffer_add_video_region_of_interest_meta(
                buffer, "region", x, y, math.ceil(right) - x, math.ceil(bottom) - y
            )


def check_on_gpu(array: Any) -> None:
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"A {type(array).__name__} is not an array that supports DLPack.")
    if array.__dlpack_device__()[0] != CUDA_DEVICE:
        raise Error("The array is not in a GPU's memory. Move it there first.")


def wrap(
    array: Any, caps: Gst.Caps | str | None = None, *, pts: int | None = None, regions: Any = None
) -> Gst.Sample:
    """Makes a sample for appsrc that shares the memory of a Frame or of a CUDA array.

    Work that the array's library has queued on its current stream is waited for, on the GPU. Do not
    write to the array afterwards. With no `caps`, it must be uint8 and (H, W) grey, (H, W, 3) RGB,
    (H, W, 4) RGBA or (3, H, W) planar RGB. A Frame keeps its own caps. `pts` is in nanoseconds.

    `regions` has a row of x1, y1, x2, y2 in pixels for each region of interest to add. They go on
    the sample's own buffer, so a Frame that is given stays as it is.
    """
    if isinstance(array, Frame):
        caps = array.caps
        buffer = array.buffer.copy_region(_SHALLOW, 0, array.buffer.get_size())
    else:
        check_on_gpu(array)
        if caps is None and not hasattr(array, "shape"):
            raise Error(f"A {type(array).__name__} does not tell its shape, so give its caps.")
        caps = _parse(guess_caps(tuple(array.shape)) if caps is None else caps)
        buffer = share(*export(array, DEFAULT_STREAM), caps, DEFAULT_STREAM)
    if pts is not None:
        buffer.pts = pts
    if regions is not None:
        _add_regions(buffer, caps, regions)
    return Gst.Sample.new(buffer, caps, None, None)
