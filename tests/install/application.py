# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints one pixel that has been to the GPU and back, and each copy of the library in use."""

from pathlib import Path

import numpy

import cudapipe

source = "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff102030"
there_and_back = "video/x-raw,format=RGBA ! cudapipeupload ! cudapipedownload ! video/x-raw"
for frame in cudapipe.Pipeline(f"{source} ! {there_and_back} ! appsink"):
    mapped = Path("/proc/self/maps").read_text().splitlines()
    copies = {line.split(maxsplit=5)[5] for line in mapped if "libcudapipe-1.0" in line}
    print(*numpy.from_dlpack(frame)[0, 0], "from", *copies)
