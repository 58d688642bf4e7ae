#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the files that the benchmark's effects load: a look-up table, and an image to overlay."""

import itertools
import struct
import sys
from pathlib import Path

LUT_SIDE = 33
BANNER_WIDTH, BANNER_HEIGHT = 960, 24


def write_negative(path: Path) -> None:
    """A table of the size that grading programs export."""
    levels = [1 - i / (LUT_SIDE - 1) for i in range(LUT_SIDE)]
    entries = (f"{r} {g} {b}\n" for b, g, r in itertools.product(levels, repeat=3))
    path.write_text(f"LUT_3D_SIZE {LUT_SIDE}\n" + "".join(entries), encoding="ascii")


def write_banner(path: Path) -> None:
    """It is low enough to stay above the patches by which the benchmark checks a frame."""
    row = b"".join(struct.pack("<3f", x / BANNER_WIDTH, 0.5, 0.25) for x in range(BANNER_WIDTH))
    path.write_bytes(f"PF\n{BANNER_WIDTH} {BANNER_HEIGHT}\n-1.0\n".encode() + row * BANNER_HEIGHT)


if __name__ == "__main__":
    write_negative(Path(sys.argv[1]))
    write_banner(Path(sys.argv[2]))
