# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures the whole job on 32 cameras, and then batches, crops and drawing alone, on a GPU.

docs/performance.md says how to make the two clips.
"""

import argparse
import fnmatch
import itertools
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch
from camera_job import (
    BOXES_A_FRAME,
    CROP_SIDE,
    N_CAMERAS,
    NAMES,
    make_boxes,
    measure_files,
    measure_live,
)
from pytorch import HEIGHT, MEAN, NV12, SIDE, STD, WIDTH, Eager, make_inputs, report_machine
from results import Report
from torchvision import ops

import cudapipe

ROUNDS = 20
CAPS = f"video/x-raw(memory:CUDAMemory),{NV12},framerate=0/1"
N_LABELS = 50
HIDDEN_SIDES = (128, 256, 512, 1024)
KERNEL = "kernel time"
USUAL_CAMERA = ("NV12", WIDTH, HEIGHT)
# The cameras of a kind take its formats and sizes in turn.
OTHER_CAMERAS = {
    "720p I420": [("I420", 1280, 720)],
    "1080p UYVY": [("UYVY", 1920, 1080)],
    "1366x768 RGB": [("RGB", 1366, 768)],
    "4K P010": [("P010_10LE", 3840, 2160)],
    "NV12 in four sizes": [
        ("NV12", *size) for size in [(1920, 1080), (1280, 720), (2560, 1440), (704, 576)]
    ],
}
BYTES_A_PIXEL = {"NV12": 1.5, "I420": 1.5, "UYVY": 2, "RGB": 3, "P010_10LE": 3}


def trace(work: Callable[[], object]) -> list[float]:
    """The microseconds that the GPU spends on each round, copies included, by the profiler."""
    for _ in range(3):
        work()
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(ROUNDS):
            work()
        torch.cuda.synchronize()
    on_gpu = torch.autograd.DeviceType.CUDA
    spans = [each.time_range for each in profile.events() if each.device_type == on_gpu]
    times = [float(span.elapsed_us()) for span in sorted(spans, key=lambda span: span.start)]
    if not times:
        raise RuntimeError("The profiler saw no work on the GPU.")
    each, left_over = divmod(len(times), ROUNDS)
    # Rounds that differ cannot be told apart, so they get only their mean.
    if left_over:
        return [sum(times) / ROUNDS]
    return [sum(times[at : at + each]) for at in range(0, len(times), each)]


@cache
def copy_rate() -> float:
    """Bytes read and written in a microsecond, by a copy that is far larger than the cache."""
    source, target = (torch.zeros(512 << 20, dtype=torch.uint8).cuda() for _ in range(2))
    times = sorted(trace(lambda: target.copy_(source)))
    return float(2 * len(source) / times[len(times) // 2])


def report_ours(report: Report, work: Callable[[], object], n_bytes: float, what: str) -> float:
    microseconds = report.median("ours", what, trace(work), "us")
    report.figure("floor", what, n_bytes / copy_rate(), "us")
    return microseconds


class Cameras:
    """One frame of noise from each camera."""

    def __init__(self, kinds: Sequence[tuple[str, int, int]] = (USUAL_CAMERA,)) -> None:
        self.inputs = make_inputs(N_CAMERAS)
        each = [kinds[number % len(kinds)] for number in range(N_CAMERAS)]
        self.frames = [cudapipe.Frame(cudapipe.wrap(nv12, CAPS)) for nv12 in self.inputs]
        for number, (name, w, h) in enumerate(each):
            if (name, w, h) != USUAL_CAMERA:
                self.frames[number] = cudapipe.convert(
                    self.frames[number], format=name, size=(w, h)
                )
        self.frame_bytes = [BYTES_A_PIXEL[name] * w * h for name, w, h in each]
        self._scales = torch.tensor([[1, *(w / WIDTH, h / HEIGHT) * 2] for _, w, h in each]).cuda()

    def fit(self, boxes: torch.Tensor) -> torch.Tensor:
        """Moves boxes of 1080p frames to the same parts of these."""
        return boxes * self._scales[boxes[:, 0].long()]


def time_batches(report: Report, cameras: Cameras, what: str) -> float:
    frames = cameras.frames
    sources = " ".join(f"appsrc name=in{number} ! batch." for number in range(len(frames)))
    with cudapipe.Pipeline(
        f'cudabatch name=batch max-wait={10**11} mean="<{MEAN[0]},{MEAN[1]},{MEAN[2]}>"'
        f' std="<{STD[0]},{STD[1]},{STD[2]}>" ! other/tensors(memory:CUDAMemory),types=float16,'
        f"dimensions={SIDE}:{SIDE}:3:{len(frames)} ! appsink sync=false async=false {sources}"
    ) as pipeline:
        batches = pipeline.frames(timeout=60)

        def make_batch() -> None:
            for number, frame in enumerate(frames):
                pipeline.push(frame, source=f"in{number}")
            if len(cudapipe.Batch(next(batches).to_sample())) != len(frames):
                raise RuntimeError("A batch left before it was full.")

        n_bytes = sum(cameras.frame_bytes) + len(frames) * SIDE * SIDE * 3 * 2
        return report_ours(report, make_batch, n_bytes, what)


def measure_batch(report: Report) -> None:
    cameras = Cameras()
    report.target("kernel time, in us", time_batches(report, cameras, KERNEL), "at most", 105)

    eager, inputs = Eager("cuda"), cameras.inputs
    report.median("eager PyTorch", KERNEL, trace(lambda: list(map(eager, inputs))), "us")
    try:
        compiled = torch.compile(eager.__call__)
        report.median("torch.compile", KERNEL, trace(lambda: list(map(compiled, inputs))), "us")
    except Exception as error:
        report.note("torch.compile failed", str(error)[:300])
        report.figure("torch.compile", KERNEL, None, "us")


def time_crops(report: Report, cameras: Cameras, boxes: torch.Tensor, what: str) -> float:
    frames, fitted, size = cameras.frames, cameras.fit(boxes), (CROP_SIDE, CROP_SIDE)
    bytes_in = sum(
        (right - left) * (bottom - top) / (WIDTH * HEIGHT) * cameras.frame_bytes[int(number)]
        for number, left, top, right, bottom in boxes.tolist()
    )

    def crop() -> object:
        return cudapipe.crop(frames, fitted, size=size, dtype="float16", mean=MEAN, std=STD)

    return report_ours(report, crop, bytes_in + len(boxes) * CROP_SIDE**2 * 3 * 2, what)


def measure_crop(report: Report) -> None:
    cameras, boxes, eager = Cameras(), make_boxes(N_CAMERAS, BOXES_A_FRAME), Eager("cuda")

    def rival() -> torch.Tensor:
        rgb = torch.cat([eager.decode(nv12) for nv12 in cameras.inputs])
        crops = ops.roi_align(rgb, boxes, (CROP_SIDE, CROP_SIDE), aligned=True)
        return crops.clamp_(0, 1).sub_(eager.mean).div_(eager.std).half()

    report.target("kernel time, in us", time_crops(report, cameras, boxes, KERNEL), "at most", 80)
    report.median("roi_align", KERNEL, trace(rival), "us")


def time_drawing(
    report: Report, cameras: Cameras, boxes: torch.Tensor, what: str, hide: bool = False
) -> float:
    """The frames take turns, so that none is in the cache. The floor is the copy of one."""
    frames, fitted = itertools.cycle(cameras.frames), cameras.fit(boxes)
    classes = torch.randint(1 if hide else len(NAMES), (len(boxes),)).cuda()

    def draw() -> object:
        hidden = [0] if hide else []
        return cudapipe.draw(next(frames), fitted, classes=classes, names=NAMES, hide=hidden)

    return report_ours(report, draw, 2 * cameras.frame_bytes[0], what)


def measure_draw(report: Report) -> None:
    ours = time_drawing(report, Cameras(), make_boxes(1, N_LABELS), KERNEL)
    report.target("kernel time, in us", ours, "at most", 20)


def measure_hide(report: Report) -> None:
    cameras = Cameras()
    for side in HIDDEN_SIDES:
        boxes = make_boxes(1, 4, side, side)
        time_drawing(report, cameras, boxes, f"boxes of {side} pixels", hide=True)


def measure_elsewhere(report: Report) -> None:
    for name, kinds in OTHER_CAMERAS.items():
        cameras = Cameras(kinds)
        time_batches(report, cameras, f"batch, {name}")
        time_crops(report, cameras, make_boxes(N_CAMERAS, BOXES_A_FRAME), f"crop, {name}")
        if len(kinds) == 1:
            time_drawing(report, cameras, make_boxes(1, N_LABELS), f"draw, {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="one second of 1080p25, as raw H.264")
    parser.add_argument("other_clip", type=Path, help="the same at another size")
    parser.add_argument("--rows", default="*", metavar="PATTERN", help="only these rows")
    parser.add_argument(
        "--duration", type=float, default=8, metavar="SECONDS", help="of each timed run (8)"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    given = parser.parse_args()

    # The live row comes first, while no freed memory is cached and the profiler is not loaded.
    rows: dict[str, tuple[str, Callable[[Report], None]]] = {
        "cameras/live": (
            "the whole job on 32 live cameras, calm and then with three in trouble",
            lambda report: measure_live(report, given.clip, given.other_clip, given.duration),
        ),
        "cameras/files": (
            "the whole job on 32 files, as fast as it goes",
            lambda report: measure_files(report, given.clip, given.duration / 2),
        ),
        "cameras/crop": ("128 boxes of random sizes to 224x224 FP16", measure_crop),
        "cameras/draw": ("50 labelled boxes on a 1080p frame", measure_draw),
        "cameras/hide": ("four large boxes hidden on a 1080p frame", measure_hide),
        "cameras/batch": ("32 frames of 1080p NV12 to 640x640 FP16", measure_batch),
        "cameras/elsewhere": ("the same from other sizes and formats", measure_elsewhere),
    }
    if not (chosen := fnmatch.filter(rows, given.rows)):
        parser.error(f"no row matches {given.rows}; they are {', '.join(rows)}")

    report = Report(given.json)
    report_machine(report)
    torch.manual_seed(1)
    for name in chosen:
        about, measure = rows[name]
        with report.row(name, about), torch.no_grad():
            measure(report)
    sys.exit(report.has_failed)


if __name__ == "__main__":
    main()
