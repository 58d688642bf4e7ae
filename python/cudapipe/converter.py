# SPDX-License-Identifier: LGPL-2.1-or-later
"""Converts, crops and draws on the caller's stream, with no pipeline."""

import ctypes
import operator
import sys
import weakref
from array import array as Numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .errors import Error
from .frame import Frame
from .keywords import Size, check_size, check_word, describe_tensor, parse_caps, spell_properties
from .library import CUDA_DEVICE, DEFAULT_STREAM, Cudapipe, GLib, Gst
from .wrapping import check_on_gpu, export, guess_caps, share

# What a frame that keeps its format also keeps, since GStreamer's defaults depend on the size.
_COLOR_FIELDS = ("chroma-site", "mastering-display-info", "content-light-level")
# The members of a DLManagedTensorVersioned before its DLTensor take this many bytes.
_VERSIONED_HEADER = 32

_converters: dict[int, Cudapipe.Converter] = {}  # by the context's handle
weakref.finalize(Cudapipe.Converter, _converters.clear)


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
    )


class _NoCrops(Frame):
    """Caps cannot describe a tensor of no rows, so this has one, and shows none."""

    def _to_capsule(self, managed: int, versioned: bool) -> Any:
        _DLTensor.from_address(managed + versioned * _VERSIONED_HEADER).shape[0] = 0
        return super()._to_capsule(managed, versioned)


def _find_stream(stream: Any, device: int) -> int:
    if stream is None:
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if torch is not None and torch.cuda.is_initialized():
            stream = torch.cuda.current_stream(device).cuda_stream
        if not stream and cupy is not None:
            stream = cupy.cuda.get_current_stream(device).ptr
    handle = operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)) or 0)
    if handle < 0:
        raise ValueError(f"{handle} is not a CUDA stream.")
    return handle or DEFAULT_STREAM


def _checked(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except GLib.Error as error:
        raise Error(error.message) from None


class _Call:
    """The converter and the stream for some frames, and those frames as samples."""

    def __init__(self, frames: Any, stream: Any) -> None:
        frames = _list_frames(frames)
        if not frames:
            raise ValueError("There must be at least one frame.")
        if isinstance(frames[0], Frame):
            context = _checked(Cudapipe.Context.get_for_buffer, frames[0].buffer)
        else:
            check_on_gpu(frames[0])
            context = _checked(Cudapipe.Context.get_for_device, frames[0].__dlpack_device__()[1])
        if (handle := context.get_handle()) not in _converters:
            _converters.setdefault(handle, _checked(Cudapipe.Converter.new, context))
        self.converter = _converters[handle]
        self.stream = _find_stream(stream, context.get_device_id())
        self.frames = [self._frame(frame) for frame in frames]

    def _frame(self, frame: Any) -> Gst.Sample:
        if isinstance(frame, Frame):
            return frame.to_sample()
        check_on_gpu(frame)
        caps = parse_caps(guess_caps(tuple(frame.shape)))
        return Gst.Sample.new(self.output(frame, caps), caps, None, None)

    def output(self, array: Any, caps: Gst.Caps) -> Gst.Buffer | None:
        if array is None:
            return None
        if isinstance(array, Frame):
            if not array.caps.can_intersect(caps):
                raise Error(f"out is {array.caps.to_string()}, not {caps.to_string()}.")
            return array.buffer
        check_on_gpu(array)
        return share(*export(array, self.stream), caps, self.stream)

    def numbers(self, values: Any) -> Gst.Sample | None:
        """A vector or a matrix from the GPU or the host, or None if it has no rows."""
        if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] == CUDA_DEVICE:
            held, address = export(values, self.stream)
            tensor = _DLTensor.from_address(address)
            shape = tensor.shape[: tensor.rank]
            if shape[:1] == [0]:
                return None
            kind = {0: "int", 1: "uint", 2: "float"}.get(tensor.code, "other")
            caps = _describe_numbers(f"{kind}{tensor.bits}", shape)
            return Gst.Sample.new(share(held, address, caps, self.stream), caps, None, None)

        rows = values.tolist() if hasattr(values, "tolist") else list(values)
        if not rows:
            return None
        shape = [len(rows)]
        if hasattr(rows[0], "__len__"):
            shape.append(len(rows[0]))
            if any(len(row) != shape[1] for row in rows):
                raise ValueError("Every row must have as many numbers as the first.")
            rows = [number for row in rows for number in row]
        caps = _describe_numbers("float64", shape)
        return Gst.Sample.new(
            Gst.Buffer.new_wrapped(Numbers("d", rows).tobytes()), caps, None, None
        )


def _list_frames(frames: Any) -> list[Any]:
    is_one = isinstance(frames, Frame) or 0 < len(getattr(frames, "shape", ())) < 4
    return [frames] if is_one else list(frames)


def _describe_numbers(kind: str, shape: list[int]) -> Gst.Caps:
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"Boxes and classes are rows of numbers, not of shape {tuple(shape)}.")
    dimensions = ":".join(map(str, reversed(shape)))
    return parse_caps(f"other/tensors,types={kind},dimensions=(string){dimensions}")


def _options(keywords: Mapping[str, Any]) -> Gst.Structure:
    options = Gst.Structure.new_empty("options")
    for name, text in spell_properties(keywords).items():
        options.set_value(name, text)
    return options


def _describe_video(
    given: Gst.Caps, size: Size, pixel_shape: Size, format: str | None, colorimetry: str | None
) -> str:
    structure = given.get_structure(0)
    own = structure.get_string("format") if structure.has_name("video/x-raw") else "RGB"
    width, height = check_size(size)
    fields = {"format": format or own, "interlace-mode": structure.get_string("interlace-mode")}
    if fields["format"] == own and colorimetry is None:
        fields |= {name: structure.get_string(name) for name in ("colorimetry", *_COLOR_FIELDS)}
    else:
        fields["colorimetry"] = colorimetry
    named = (f",{name}=(string){check_word(name, text)}" for name, text in fields.items() if text)
    return (
        f"video/x-raw(memory:CUDAMemory),width={width},height={height},framerate=0/1"
        f",pixel-aspect-ratio={pixel_shape[0]}/{pixel_shape[1]}{''.join(named)}"
    )


def _natural_shape(frame: Gst.Sample, properties: Mapping[str, Any]) -> tuple[Size, Size]:
    """The size and the pixel aspect ratio that need no scaling."""
    structure = frame.get_caps().get_structure(0)
    left, right, top, bottom = (
        operator.index(properties.get(f"crop_{edge}", 0))
        for edge in ("left", "right", "top", "bottom")
    )
    # A crop that leaves nothing is refused later, with the reason.
    width = max(structure.get_int("width")[1] - left - right, 1)
    height = max(structure.get_int("height")[1] - top - bottom, 1)
    turned = properties.get("video_direction") in ("90r", "90l", "ul-lr", "ur-ll")
    stated, across, down = structure.get_fraction("pixel-aspect-ratio")
    across, down = (across, down) if stated and across else (1, 1)
    return ((height, width), (down, across)) if turned else ((width, height), (across, down))


def convert(
    frame: Any,
    *,
    size: Size | None = None,
    format: str | None = None,
    colorimetry: str | None = None,
    dtype: Any = None,
    layout: str = "NCHW",
    out: Any = None,
    stream: Any = None,
    **properties: Any,
) -> Frame:
    """Scales a Frame or a CUDA array to (width, height), as video in `format` or a `dtype` tensor.

    Other keywords are cudaprocess's properties. The work is queued on `stream`, or else on
    PyTorch's or CuPy's current one, and nothing waits for it.
    """
    if dtype is not None and format is not None:
        raise ValueError("Give a format for video or a dtype for a tensor, but not both.")
    call = _Call([frame], stream)
    size, pixel_shape = (
        _natural_shape(call.frames[0], properties) if size is None else (size, (1, 1))
    )
    if dtype is None:
        text = _describe_video(call.frames[0].get_caps(), size, pixel_shape, format, colorimetry)
    else:
        text = describe_tensor(size, dtype, layout, 1)
        if colorimetry is not None:
            text += f",colorimetry=(string){check_word('colorimetry', colorimetry)}"
    caps = parse_caps(text)
    arguments = call.frames[0], caps, call.output(out, caps), _options(properties), call.stream
    return Frame(_checked(call.converter.convert, *arguments))


def crop(
    frames: Any,
    boxes: Any,
    *,
    size: Size,
    dtype: Any = "float32",
    layout: str = "NCHW",
    out: Any = None,
    stream: Any = None,
    **properties: Any,
) -> Frame:
    """Scales each box to (width, height), as one row of a tensor.

    A row of `boxes` is a frame's index and x1, y1, x2, y2 in that frame's pixels, or the index and
    a 2x3 matrix from the crop's pixels to the frame's. Boxes that are on the GPU stay there. See
    `convert` for the stream and the other keywords.
    """
    call = _Call(frames, stream)
    given = call.numbers(boxes)
    result = Frame if given else _NoCrops
    if given is None:
        given, out = call.numbers([[-1, 0, 0, 0, 0]]), None
    assert given is not None
    shape = given.get_caps().get_structure(0).get_string("dimensions").split(":")
    caps = parse_caps(describe_tensor(size, dtype, layout, int(shape[-1])))
    arguments = call.frames, given, caps, call.output(out, caps), _options(properties), call.stream
    return result(_checked(call.converter.crop, *arguments))


def _find_hidden(hide: Iterable[str | int], names: Sequence[str]) -> list[int]:
    hidden = []
    for each in [hide] if isinstance(hide, str) else hide:
        if not isinstance(each, str):
            hidden.append(operator.index(each))
        elif each in names:
            hidden += [number for number, name in enumerate(names) if name == each]
        else:
            raise ValueError(f"{each!r} cannot be hidden, since it is not one of the names.")
    return hidden


def draw(
    frames: Any,
    boxes: Any,
    *,
    classes: Any = None,
    names: Sequence[str] = (),
    hide: Iterable[str | int] = (),
    out: Any = None,
    stream: Any = None,
    **properties: Any,
) -> list[Frame]:
    """Copies the frames, with an outline and the name of its class on each box.

    The classes in `hide`, by name or number, are blurred instead. With no `classes`, every box has
    class 0. `out` has an array for each frame. The keywords `thickness` and `text_size` are in
    pixels. See `crop` for the boxes, and `convert` for the stream.
    """
    call = _Call(frames, stream)
    names = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("names must be a list with a string for each class.")
    hidden = _find_hidden(hide, names)
    if hidden and classes is None and 0 not in hidden:
        raise ValueError("With no classes every box has class 0, so nothing would be hidden.")
    targets = [] if out is None else _list_frames(out)
    if out is not None and len(targets) != len(call.frames):
        raise ValueError(f"There are {len(call.frames)} frames, but {len(targets)} outputs.")
    given = call.numbers(boxes)
    kinds = None if classes is None else call.numbers(classes)
    if classes is not None and (given is None) != (kinds is None):
        raise ValueError("There must be one class for each box.")
    outputs = [call.output(to, of.get_caps()) for to, of in zip(targets, call.frames, strict=False)]
    arguments = call.frames, given, kinds, names, hidden, outputs
    results = _checked(call.converter.draw, *arguments, _options(properties), call.stream)
    return [Frame(sample) for sample in results]
