# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pipelines whose frames have known bytes."""

import random

import tap  # noqa: F401

import cudapipe
from cudapipe.library import Gst

ON_GPU = "video/x-raw(memory:CUDAMemory)"
TENSOR = "other/tensors(memory:CUDAMemory),format=static,num_tensors=1"
UPLOAD = f"cudapipeupload ! {ON_GPU}"


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def video(format, width, height, media="video/x-raw"):
    return f"{media},format={format},width={width},height={height},framerate=0/1"


def play(frames, caps, elements=UPLOAD):
    """A pipeline that takes these byte strings through the elements to an appsink."""
    sink = "appsink sync=false enable-last-sample=false"
    pipeline = cudapipe.Pipeline(f'appsrc name=source caps="{caps}" ! {elements} ! {sink}')
    pipeline.start()
    for number, data in enumerate(frames):
        buffer = Gst.Buffer.new_wrapped(data)
        buffer.pts = number
        pipeline["source"].push_buffer(buffer)
    pipeline.end()
    return pipeline


def one_frame(data, caps, elements=UPLOAD):
    """Its pipeline has gone by the time it is returned."""
    with play([data], caps, elements) as pipeline:
        (frame,) = pipeline
    return frame
