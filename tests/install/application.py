# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints one pixel that has been to the GPU and back."""

import numpy

import cudapipe

source = "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff102030"
there_and_back = "video/x-raw,format=RGBA ! cudapipeupload ! cudapipedownload ! video/x-raw"
for frame in cudapipe.Pipeline(f"{source} ! {there_and_back} ! appsink"):
    print(*numpy.from_dlpack(frame)[0, 0])
