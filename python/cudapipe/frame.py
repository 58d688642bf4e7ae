# SPDX-License-Identifier: LGPL-2.1-or-later
"""A frame or tensor from appsink, as a DLPack producer."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from .errors import Error
from .library import (
    CPU_DEVICE,
    CUDA_DEVICE,
    PER_THREAD_STREAM,
    Cudapipe,
    GLib,
    Gst,
    GstVideo,
    to_capsule,
)
from .waiting import interruptibly

Result = int | float | list[int | float]


class Letterbox(NamedTuple):
    """Where the input picture lies in a tensor."""

    scale_x: float
    scale_y: float
    pad_x: float
    pad_y: float

    def to_input(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Maps a point, or arrays of points, back to the input as `video-direction` turned it."""
        return (x - self.pad_x) / self.scale_x, (y - self.pad_y) / self.scale_y


def _keep_stream_alive(stream: int, device: int) -> Callable[[], None] | None:
    """A release callback that holds CuPy's stream, which could otherwise end before the array.

    PyTorch never destroys its streams.
    """
    cupy = sys.modules.get("cupy")
    if cupy is None or stream <= PER_THREAD_STREAM:
        return None
    held = [cupy.cuda.get_current_stream(device)]
    return held.clear if held[0].ptr == stream else None


class Plane:
    """Part of a frame, for `torch.from_dlpack` and its like."""

    def __init__(self, buffer: Gst.Buffer, caps: Gst.Caps, index: int) -> None:
        self.buffer = buffer
        self.caps = caps
        self._index = index

    @cached_property
    def device(self) -> int | None:
        """The number of the GPU that holds it, or None in system memory."""
        try:
            return int(Cudapipe.Context.get_for_buffer(self.buffer).get_device_id())
        except GLib.Error as error:
            if error.code == Cudapipe.Error.MISUSE:
                return None
            raise Error(error.message) from None

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU_DEVICE, 0) if self.device is None else (CUDA_DEVICE, self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares the memory, and makes `stream` wait on the GPU until it has been written.

        It is reused only after the consumer has dropped its array, and the work that was on
        `stream` by then has finished.
        """
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("A frame is only shared where it is. Copy the array that you get.")
        if stream is not None and stream < -1:
            raise ValueError(f"{stream} is not a CUDA stream.")
        # The default stream also stands in for -1: the pool needs some stream to wait for.
        stream = max(stream or 0, 0)
        versioned = max_version is not None and max_version[0] >= 1
        release = _keep_stream_alive(stream, self.device or 0)
        try:
            # With no callback, PyGObject would leak any user data that was passed.
            managed = Cudapipe.buffer_to_dlpack(
                self.buffer, self.caps, self._index, stream, versioned, release
            )
        except GLib.Error as error:
            raise BufferError(error.message) from None
        return self._to_capsule(managed, versioned)

    def _to_capsule(self, managed: int, versioned: bool) -> Any:
        return to_capsule(managed, versioned)


def _read_fields(structure: Gst.Structure) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name in map(structure.nth_field_name, range(structure.n_fields())):
        if structure.get_field_type(name).name == "GstValueArray":
            array = structure.get_array(name)[1]
            fields[name] = [array.get_nth(i) for i in range(array.n_values)]
        else:
            value = structure.get_value(name)
            fields[name] = _read_fields(value) if isinstance(value, Gst.Structure) else value
    return fields


def picture_size(caps: Gst.Caps) -> tuple[int, int] | tuple[None, None]:
    """The width and height. A tensor has them if it is one picture of one or three channels."""
    structure = caps.get_structure(0)
    if structure.has_field("width") and structure.has_field("height"):
        return structure.get_int("width")[1], structure.get_int("height")[1]
    match [int(length) for length in (structure.get_string("dimensions") or "0").split(":")]:
        case [3, width, height, *rest] | [width, height, 3, *rest] if math.prod(rest) == 1:
            return width, height
        case [1, width, height, *rest] if min(width, height) > 1 and math.prod(rest) == 1:
            return width, height
        case [width, height, *rest] if min(width, height) > 1 and math.prod(rest) == 1:
            return (None, None) if width == 3 else (width, height)
    return None, None


class Frame(Plane):
    """A sample from any appsink. Any thread may use it, also after its pipeline has gone."""

    def __init__(self, sample: Gst.Sample) -> None:
        super().__init__(sample.get_buffer(), sample.get_caps(), Cudapipe.WHOLE_FRAME)
        self._segment = sample.get_segment()

    def to_sample(self) -> Gst.Sample:
        """A sample that shares its buffer."""
        return Gst.Sample.new(self.buffer, self.caps, self._segment, None)

    @property
    def pts(self) -> int | None:
        """The timestamp in nanoseconds."""
        return None if self.buffer.pts == Gst.CLOCK_TIME_NONE else int(self.buffer.pts)

    @property
    def stream_time(self) -> int | None:
        """Its place in the clip in nanoseconds, as `Pipeline.seek` counts. `pts` may be offset."""
        if self._segment.format != Gst.Format.TIME:
            return None
        time = self._segment.to_stream_time(Gst.Format.TIME, self.buffer.pts)
        return None if time == Gst.CLOCK_TIME_NONE else int(time)

    @property
    def width(self) -> int | None:
        """In pixels, or None for a tensor that is not a picture."""
        return picture_size(self.caps)[0]

    @property
    def height(self) -> int | None:
        """In pixels, or None for a tensor that is not a picture."""
        return picture_size(self.caps)[1]

    @property
    def format(self) -> str:
        """The caps' format, such as "NV12", or a tensor's type, such as "float16"."""
        structure = self.caps.get_structure(0)
        return str(structure.get_string("types") or structure.get_string("format"))

    @property
    def planes(self) -> tuple[Plane, ...]:
        """The planes in GStreamer's order. A tensor or a Bayer mosaic has one."""
        count = 1
        if self.caps.get_structure(0).has_name("video/x-raw"):
            count = GstVideo.VideoInfo.new_from_caps(self.caps).finfo.n_planes
        return tuple(Plane(self.buffer, self.caps, index) for index in range(count))

    @property
    def letterbox(self) -> Letterbox | None:
        """The scale and padding of a tensor from cudaprocess."""
        found, *values = Cudapipe.buffer_get_letterbox(self.buffer)
        return Letterbox(*values) if found else None

    def results(self) -> dict[str, dict[str, Result]]:
        """The `//!result` values by effect and name. Sleeps until the GPU has produced them."""
        try:
            return _read_fields(interruptibly(Cudapipe.buffer_get_results, self.buffer))
        except GLib.Error as error:
            raise Error(error.message) from None

    def wait(self) -> None:
        """Sleeps until the GPU has written the frame. A DLPack consumer need not call it."""
        try:
            interruptibly(Cudapipe.buffer_wait, self.buffer)
        except GLib.Error as error:
            raise Error(error.message) from None
