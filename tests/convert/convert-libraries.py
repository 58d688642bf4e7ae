#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares cudaprocess's scaling with Pillow's and OpenCV's, on float planes. Prints TAP."""

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

try:
    import cv2
    import numpy as np
    from PIL import Image
except ImportError as missing:
    print(f"1..0 # SKIP needs NumPy, Pillow and OpenCV: {missing}")
    sys.exit(0)

Size = tuple[int, int]
Resize = Callable[[Any, Size, str], Any]

# Of full scale: 1/78 of an 8-bit code. OpenCV places its taps in single precision.
TOLERANCE = 5e-5
SOURCE = (151, 97)
SMALLER, LARGER, MIXED = (64, 37), (233, 180), (20, 131)


def pillow(plane: Any, size: Size, method: str) -> Any:
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling[method.upper()]))


def opencv(plane: Any, size: Size, method: str) -> Any:
    flags = {
        "bilinear": cv2.INTER_LINEAR,
        "bicubic": cv2.INTER_CUBIC,
        "lanczos": cv2.INTER_LANCZOS4,
        "area": cv2.INTER_AREA,
    }
    return cv2.resize(plane, size, interpolation=flags[method])


def cudaprocess(pixels: Any, size: Size, properties: list[str]) -> Any:
    """Scales 16-bit RGBA to three float planes."""
    height, width, _ = pixels.shape
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(pixels.astype("<u2").tobytes())
        pipeline = (
            f"filesrc location=in blocksize={pixels.size * 2} ! "
            f"video/x-raw,format=RGBA64_LE,width={width},height={height},framerate=1/1 ! "
            f"cudapipeupload ! cudaprocess add-borders=false {' '.join(properties)} ! "
            "cudapipedownload ! "
            f"other/tensors,types=float32,dimensions=(string){size[0]}:{size[1]}:3:1 ! "
            "filesink location=out"
        )
        command = ["gst-launch-1.0", "-q", *pipeline.split()]
        subprocess.run(command, cwd=folder, check=True, timeout=120, stdout=sys.stderr)
        return np.fromfile(Path(folder, "out"), np.float32).reshape(3, size[1], size[0])


def worst_difference(resize: Resize, method: str, size: Size) -> float:
    pixels = np.random.default_rng(1).integers(0, 65536, (SOURCE[1], SOURCE[0], 4))
    antialias = "true" if resize is pillow else "false"
    ours = cudaprocess(pixels, size, [f"method={method}", f"antialias={antialias}"])
    planes = [(pixels[..., channel] / 65535).astype(np.float32) for channel in range(3)]
    theirs = np.clip([resize(plane, size, method) for plane in planes], 0, 1)
    return float(np.abs(ours - theirs).max())


def main() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        print("1..0 # SKIP there is no CUDA driver; use cudapipe-emulate")
        return 0

    os.environ["CUDAPIPE_GENERIC_KERNELS"] = "1"
    cases: list[tuple[Resize, str, Size]] = [
        (resize, method, size)
        for resize in (pillow, opencv)
        for method in ("bilinear", "bicubic", "lanczos")
        for size in (SMALLER, LARGER, MIXED)
    ]
    cases += [(pillow, "nearest", SMALLER), (opencv, "area", SMALLER)]

    failures = 0
    print(f"1..{len(cases)}")
    for number, (resize, method, size) in enumerate(cases, 1):
        difference = worst_difference(resize, method, size)
        verdict = "ok" if difference <= TOLERANCE else "not ok"
        failures += verdict != "ok"
        name = f"{resize.__name__} {method} {size[0]}x{size[1]}"
        print(f"{verdict} {number} {name}: differs by {difference:.1e}", flush=True)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
