#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Interlaces progressive clips, and compares cudaprocess's PSNR with that of FFmpeg's bwdif.

It takes the first 60 frames of any clips that it is given, and otherwise makes two. Prints TAP.
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ALLOWED_LOSS_DB = 0.3
# Moving graphics with hard edges, and a zoom into fine detail.
PATTERNS = ["testsrc2", "mandelbrot"]


def ffmpeg(folder: str, *arguments: str) -> str:
    command = ["ffmpeg", "-hide_banner", "-nostdin", "-y", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr


def psnr(folder: str, name: str, raw: list[str]) -> float:
    """Over all three planes, against the original."""
    sizes = {Path(folder, file).stat().st_size for file in (name, "original")}
    assert len(sizes) == 1, f"{name} has another number of frames"
    log = ffmpeg(folder, *raw, name, *raw, "original", "-lavfi", "psnr", "-f", "null", "-")
    return float(re.findall(r"PSNR .* average:(\S+)", log)[-1])


def compare(source: list[str]) -> tuple[float, float]:
    """Gives our PSNR and bwdif's, both at double rate."""
    with tempfile.TemporaryDirectory() as folder:
        output = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
        # Whole rows of chroma in both fields, and rows with no padding.
        frames = "trim=end_frame=60,crop=floor(iw/8)*8:floor(ih/4)*4"
        log = ffmpeg(
            folder, *source, "-vf", frames, "-fps_mode", "passthrough", *output, "original"
        )
        width, height = map(int, re.findall(r"rawvideo .*?, (\d+)x(\d+)", log)[-1])
        raw = [*output, "-s", f"{width}x{height}", "-i"]
        weave = "tinterlace=interleave_top,setpts=N/25/TB"
        ffmpeg(folder, *raw, "original", "-vf", weave, "-r", "25", *output, "interlaced")
        ffmpeg(folder, *raw, "interlaced", "-vf", "bwdif=send_field:tff", *output, "bwdif")
        pipeline = (
            f"filesrc location=interlaced blocksize={width * height * 3 // 2} ! "
            f"video/x-raw,format=I420,width={width},height={height},framerate=25/1,"
            "interlace-mode=interleaved,field-order=top-field-first ! cudapipeupload ! "
            "cudaprocess ! cudapipedownload ! video/x-raw,framerate=50/1 ! filesink location=ours"
        )
        command = ["gst-launch-1.0", "-q", *pipeline.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        return psnr(folder, "ours", raw), psnr(folder, "bwdif", raw)


def has_driver() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def main() -> int:
    if not shutil.which("ffmpeg") or not has_driver():
        print("1..0 # SKIP needs ffmpeg, and a GPU or the emulator")
        return 0
    # No conversion runs, so none need be compiled.
    os.environ["CUDAPIPE_KERNELS"] = "generic"
    sources = {Path(clip).name: ["-i", str(Path(clip).resolve())] for clip in sys.argv[1:]} or {
        name: ["-f", "lavfi", "-i", f"{name}=size=192x144:rate=50"] for name in PATTERNS
    }

    failures = 0
    print(f"1..{len(sources)}")
    for number, (name, source) in enumerate(sources.items(), 1):
        ours, theirs = compare(source)
        verdict = "ok" if ours >= theirs - ALLOWED_LOSS_DB else "not ok"
        failures += verdict != "ok"
        print(f"{verdict} {number} {name}: {ours:.2f} dB, and bwdif {theirs:.2f} dB", flush=True)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
