# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns keywords into caps and properties. Each value is checked before it goes into any text."""

import functools
import operator
import re
from collections.abc import Mapping
from typing import Any

from .library import Gst

Size = tuple[int, int]

_TENSOR_TYPES = ("float32", "float16", "uint8")
_LARGEST_SIDE = 32768


def check_word(name: str, text: str) -> str:
    if not re.fullmatch(r"[\w.:+-]+", text, re.ASCII):
        raise ValueError(f"{name} cannot be {text!r}.")
    return text


def check_size(size: Size) -> Size:
    sides = tuple(map(operator.index, size))
    if len(sides) != 2 or not all(1 <= side <= _LARGEST_SIDE for side in sides):
        raise ValueError(f"size is a width and a height from 1 to {_LARGEST_SIDE}, not {size}.")
    return sides[0], sides[1]


@functools.lru_cache(maxsize=256)
def parse_caps(text: str) -> Gst.Caps:
    """The result is shared, so it must not be changed."""
    return Gst.Caps.from_string(text)


def describe_tensor(size: Size, dtype: Any, layout: str, rows: int) -> str:
    """`dtype` is a name, or a type of PyTorch's or NumPy's."""
    name = getattr(dtype, "__name__", str(dtype)).rpartition(".")[2]
    width, height = check_size(size)
    if name not in _TENSOR_TYPES:
        raise ValueError(f"dtype must be one of {', '.join(_TENSOR_TYPES)}, not {dtype}.")
    if layout not in ("NCHW", "NHWC"):
        raise ValueError(f"layout must be NCHW or NHWC, not {layout!r}.")
    if layout == "NCHW" and width == 3:
        raise ValueError("An NCHW tensor cannot be 3 wide, since its caps would be those of NHWC.")
    picture = f"{width}:{height}:3" if layout == "NCHW" else f"3:{width}:{height}"
    return (
        "other/tensors(memory:CUDAMemory),format=static,num_tensors=1,"
        f"types={name},dimensions=(string){picture}:{rows}"
    )


def spell_properties(keywords: Mapping[str, Any]) -> dict[str, str]:
    """As gst-launch-1.0 has them."""
    spelt = {}
    for keyword, value in keywords.items():
        name = check_word("A keyword", keyword).replace("_", "-")
        value = value.tolist() if hasattr(value, "tolist") else value
        if name in ("mean", "std"):
            numbers = value if isinstance(value, list | tuple) else [value]
            spelt[name] = f"<{','.join(repr(float(number)) for number in numbers)}>"
        else:
            spelt[name] = check_word(keyword, str(value))
    return spelt
