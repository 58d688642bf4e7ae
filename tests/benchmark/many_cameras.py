# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures batches, crops and drawing on a GPU, and the whole job on 32 copies of a 1080p clip."""

import sys
import time
from collections.abc import Callable

import torch
from pytorch import HEIGHT, MEAN, NV12, SIDE, STD, WIDTH, Eager, make_inputs, report
from torchvision import models, ops

import cudapipe

N_CAMERAS, BOXES_A_FRAME, CROP_SIDE = 32, 4, 224
ROUNDS = 20
CAPS = f"video/x-raw(memory:CUDAMemory),{NV12},framerate=0/1"
NAMES = [f"class {number}" for number in range(80)]


def trace(work: Callable[[], object]) -> float:
    """The microseconds that the GPU spends on one round, copies included, by the profiler."""
    work()
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(ROUNDS):
            work()
        torch.cuda.synchronize()
    on_gpu = torch.autograd.DeviceType.CUDA
    times = [
        each.time_range.elapsed_us() for each in profile.events() if each.device_type == on_gpu
    ]
    if not times:
        sys.exit("The profiler saw no work on the GPU.")
    return float(sum(times)) / ROUNDS


def report_time(what: str, microseconds: float, target: int) -> None:
    report(what, f"{microseconds:.1f} us", f"{target} us", microseconds <= target)


def make_boxes(n_frames: int, each: int) -> torch.Tensor:
    """From 32 to 512 pixels a side, and within their frames."""
    sizes = 32 + 480 * torch.rand(n_frames * each, 2)
    corners = (torch.tensor([WIDTH, HEIGHT]) - sizes) * torch.rand(n_frames * each, 2)
    frames = torch.arange(n_frames).repeat_interleave(each)[:, None].float()
    return torch.cat([frames, corners, corners + sizes], dim=1).cuda()


def measure_batch(frames: list[cudapipe.Frame]) -> None:
    sources = " ".join(f"appsrc name=in{number} ! batch." for number in range(len(frames)))
    with cudapipe.Pipeline(
        f"cudabatch name=batch max-wait={10**11} ! other/tensors(memory:CUDAMemory),types=float16,"
        f"dimensions={SIDE}:{SIDE}:3:{len(frames)} ! appsink sync=false async=false {sources}"
    ) as pipeline:
        batches = pipeline.frames()

        def make_batch() -> None:
            for number, frame in enumerate(frames):
                pipeline.push(frame, source=f"in{number}")
            if len(cudapipe.Batch(next(batches).to_sample())) != len(frames):
                sys.exit("A batch left before it was full.")

        report_time(f"{len(frames)} frames to {SIDE}x{SIDE} FP16", trace(make_batch), 105)


def measure_crop(inputs: list[torch.Tensor], frames: list[cudapipe.Frame]) -> None:
    boxes, eager, size = (
        make_boxes(len(frames), BOXES_A_FRAME),
        Eager("cuda"),
        (CROP_SIDE, CROP_SIDE),
    )

    def rival() -> torch.Tensor:
        rgb = torch.cat([eager.decode(nv12) for nv12 in inputs])
        crops = ops.roi_align(rgb, boxes, size, aligned=True)
        return crops.clamp_(0, 1).sub_(eager.mean).div_(eager.std).half()

    ours = trace(
        lambda: cudapipe.crop(frames, boxes, size=size, dtype="float16", mean=MEAN, std=STD)
    )
    report_time(f"{len(boxes)} boxes to {CROP_SIDE}x{CROP_SIDE} FP16", ours, 80)
    report("  roi_align, with its conversion", f"{trace(rival):.1f} us")


def measure_draw(frame: cudapipe.Frame) -> None:
    boxes, classes = make_boxes(1, 50), torch.randint(len(NAMES), (50,)).cuda()
    ours = trace(lambda: cudapipe.draw(frame, boxes, classes=classes, names=NAMES))
    report_time("50 labelled boxes on a frame", ours, 20)


def measure_job(clip: str) -> None:
    first, second = (models.resnet18(num_classes=len(NAMES)).cuda().half().eval() for _ in range(2))
    all_boxes = make_boxes(N_CAMERAS, BOXES_A_FRAME)
    wall = torch.zeros(N_CAMERAS, 180, 320, 3, dtype=torch.uint8, device="cuda")
    count, start = 0, None

    with cudapipe.Sources(
        [clip] * N_CAMERAS, size=(SIDE, SIDE), dtype="float16", errors="raise"
    ) as cameras:
        for batch in cameras:
            first(torch.from_dlpack(batch))
            boxes = all_boxes[: BOXES_A_FRAME * len(batch)]
            crops = cudapipe.crop(batch.frames, boxes, size=(CROP_SIDE, CROP_SIDE), dtype="float16")
            classes = second(torch.from_dlpack(crops)).argmax(1)
            shown = cudapipe.draw(batch.frames, boxes, classes=classes, names=NAMES, hide=[0])
            for source, frame in zip(batch.sources, shown, strict=True):
                cudapipe.convert(frame, size=(320, 180), format="RGB", out=wall[source])
            # The first batch waits for the compiler.
            count += len(batch) if start else 0
            start = start or (time.perf_counter(), time.process_time())
        torch.cuda.synchronize()
        decoders = {stats.decoder for stats in cameras.stats.values()}

    if not start or not count:
        sys.exit("The clip is too short.")
    seconds = time.perf_counter() - start[0]
    rate, cores = count / seconds, (time.process_time() - start[1]) / seconds
    report("The whole job, as fast as it goes", f"{rate:.0f} a second", "800", rate >= 800)
    report(
        "  cores for 800 frames a second",
        f"{cores * 800 / rate:.2f}",
        "1.5",
        cores * 800 / rate <= 1.5,
    )
    report("  decoded by", ", ".join(sorted(map(str, decoders))))


def main() -> None:
    if len(sys.argv) != 2 or not torch.cuda.is_available():
        sys.exit("Usage: many_cameras.py CLIP. It needs a GPU that PyTorch can use.")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. {__doc__}")
    inputs = make_inputs(N_CAMERAS)
    frames = [cudapipe.Frame(cudapipe.wrap(nv12, CAPS)) for nv12 in inputs]

    with torch.no_grad():
        measure_batch(frames)
        measure_crop(inputs, frames)
        measure_draw(frames[0])
        measure_job(sys.argv[1])


if __name__ == "__main__":
    main()
