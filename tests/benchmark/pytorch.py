# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures 1080p NV12 to a letterboxed 640x640 FP16 tensor against eager PyTorch, on a GPU."""

import argparse
import os
import sys
import time
from pathlib import Path

import torch
from results import Report
from torch.nn import functional

import cudapipe

WIDTH, HEIGHT, SIDE = 1920, 1080, 640
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NV12 = f"format=NV12,width={WIDTH},height={HEIGHT},colorimetry=bt709,chroma-site=mpeg2"
TO_TENSOR = (
    f'cudaprocess name=process add-borders=true mean="<{MEAN[0]},{MEAN[1]},{MEAN[2]}>"'
    f' std="<{STD[0]},{STD[1]},{STD[2]}>" ! other/tensors(memory:CUDAMemory),format=static,'
    f"num_tensors=1,types=float16,dimensions={SIDE}:{SIDE}:3:1"
)
# The distance between FP16 values from 2 to 4, where the largest normalised ones lie.
ROUNDING = 2.0**-9
# Together they are larger than the GPU's cache.
N_INPUTS = 32
REPEATS = 3


class Eager:
    """The same steps in PyTorch. Whatever does not depend on the frame is worked out once."""

    def __init__(self, device: str) -> None:
        red, blue = 0.2126, 0.0722
        green = 1 - red - blue
        to_rgb = [
            [1, 0, 2 * (1 - red)],
            [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green],
            [1, 2 * (1 - blue), 0],
        ]
        matrix = torch.tensor(to_rgb) / torch.tensor([219.0, 224.0, 224.0])
        self.matrix = matrix.to(device)
        self.offset = -(matrix @ torch.tensor([[16.0], [128.0], [128.0]])).to(device)
        self.mean = torch.tensor(MEAN, device=device).view(3, 1, 1)
        self.std = torch.tensor(STD, device=device).view(3, 1, 1)

        # Chroma lies on the even columns, and between each pair of rows.
        across = (torch.arange(WIDTH) + 1) * 2 / WIDTH - 1
        down = (torch.arange(HEIGHT) + 0.5) * 2 / HEIGHT - 1
        self.sites = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)[None].to(device)

    def decode(self, nv12: torch.Tensor) -> torch.Tensor:
        chroma = nv12[HEIGHT:].view(1, HEIGHT // 2, WIDTH // 2, 2).permute(0, 3, 1, 2).float()
        chroma = functional.grid_sample(
            chroma, self.sites, padding_mode="border", align_corners=False
        )
        yuv = torch.cat([nv12[None, :HEIGHT].float(), chroma[0]])
        return torch.addmm(self.offset, self.matrix, yuv.reshape(3, -1)).view(1, 3, HEIGHT, WIDTH)

    def __call__(self, nv12: torch.Tensor) -> torch.Tensor:
        rgb = self.decode(nv12)
        height = SIDE * HEIGHT // WIDTH
        picture = functional.interpolate(rgb, (height, SIDE), mode="bilinear", antialias=True)
        border = (SIDE - height) // 2
        boxed = functional.pad(picture.clamp_(0, 1), (0, 0, border, border))
        return boxed.sub_(self.mean).div_(self.std).half()


def make_inputs(count: int) -> list[torch.Tensor]:
    torch.manual_seed(1)
    shape = (HEIGHT * 3 // 2, WIDTH)
    return [torch.randint(256, shape, dtype=torch.uint8, device="cuda") for _ in range(count)]


def open_converter(sink: str) -> cudapipe.Pipeline:
    caps = f"video/x-raw(memory:CUDAMemory),{NV12},framerate=0/1"
    return cudapipe.Pipeline(f'appsrc caps="{caps}" ! {TO_TENSOR} ! {sink} sync=false')


def largest_difference(inputs: list[torch.Tensor]) -> float:
    eager = Eager("cuda")
    with open_converter("appsink") as pipeline:
        for nv12 in inputs:
            pipeline.push(nv12)
        pipeline.end()
        differences = [
            (torch.from_dlpack(frame).float() - eager(nv12).float()).abs().max()
            for frame, nv12 in zip(pipeline, inputs, strict=True)
        ]
    return float(torch.stack(differences).max())


def time_eager(inputs: list[torch.Tensor], rounds: int = 16) -> float:
    """Microseconds a frame."""
    eager = Eager("cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    eager(inputs[0])
    start.record()
    for nv12 in inputs * rounds:
        eager(nv12)
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1000 / (rounds * len(inputs))


def time_ours(inputs: list[torch.Tensor], rounds: int = 32) -> tuple[float, float]:
    """Microseconds and launches a frame, from the events that cudaprocess puts around its work."""
    with open_converter("fakesink") as pipeline:
        for nv12 in inputs * rounds:
            # With its input late, a launch is queued before its first event passes, so the events
            # do not count the CPU's time.
            torch.cuda._sleep(1_000_000)
            pipeline.push(nv12)
        pipeline.end()
        pipeline.wait()
        stats = pipeline["process"].get_property("stats")
    frames = stats.get_value("frames")
    return stats.get_value("gpu-time") / 1000 / frames, stats.get_value("launches") / frames


def trace_ours(inputs: list[torch.Tensor]) -> list[float]:
    """Each launch's own microseconds, without the events' overhead."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        time_ours(inputs, rounds=4)
    return [
        event.time_range.elapsed_us()
        for event in profile.events()
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not event.name.startswith("Mem")
        and "spin_kernel" not in event.name
    ]


def deliver(count: int = 20_000) -> tuple[float, int, int]:
    """Frames a second into a model's input, the addresses they had, and the pool's largest size."""
    source = f"videotestsrc num-buffers=1 ! video/x-raw,{NV12} ! cudapipeupload"
    repeat = f"video/x-raw(memory:CUDAMemory) ! imagefreeze num-buffers={count + 1}"
    with cudapipe.Pipeline(f"{source} ! {repeat} ! {TO_TENSOR} ! appsink sync=false") as pipeline:
        frames = iter(pipeline)
        model_input = torch.from_dlpack(next(frames)).clone()
        addresses: set[int] = set()
        n_frames = largest_pool = 0
        start = time.perf_counter()
        for frame in frames:
            tensor = torch.from_dlpack(frame)
            model_input.copy_(tensor)
            n_frames += 1
            if (address := tensor.data_ptr()) not in addresses:
                addresses.add(address)
                # The pool shrinks at the end of the stream, so it is measured as it grows.
                stats = pipeline["process"].get_property("stats")
                largest_pool = max(largest_pool, stats.get_value("pool-frames"))
        torch.cuda.synchronize()
        rate = n_frames / (time.perf_counter() - start)
        stats = pipeline["process"].get_property("stats")
    if not tensor.is_cuda or stats.get_value("slow-frames"):
        raise RuntimeError(f"The frames took a slow path: {stats.to_string()}")
    return rate, len(addresses), largest_pool


def report_machine(report: Report) -> None:
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a GPU that PyTorch can use.")
    with report.row("pytorch/machine", "what the figures were measured on"):
        report.note("GPU", torch.cuda.get_device_name())
        report.note("PyTorch", str(torch.__version__))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    # Otherwise the timing may end before the specialised kernel has been compiled.
    os.environ.setdefault("CUDAPIPE_KERNELS", "specialized")
    report = Report(parser.parse_args().json)
    report_machine(report)
    inputs = make_inputs(N_INPUTS)

    with report.row("pytorch/tensor", "1080p NV12 to a letterboxed 640x640 FP16 tensor"):
        steps = largest_difference(inputs[:4]) / ROUNDING
        report.target("largest difference, in FP16 steps", steps, "at most", 1)
        eager_times = [time_eager(inputs) for _ in range(REPEATS)]
        times, launches = zip(*(time_ours(inputs) for _ in range(REPEATS)), strict=True)
        eager = report.median("eager PyTorch", "time by events", eager_times, "us")
        ours = report.median("ours", "time by events", times, "us")
        report.target("times eager PyTorch's speed", eager / ours, "at least", 30)
        report.target("launches a frame", max(launches), "at most", 1)

    with report.row("pytorch/delivery", "tensors delivered to PyTorch from one thread"):
        rates, addresses, pools = zip(*(deliver() for _ in range(REPEATS)), strict=True)
        rate = report.median("ours", "rate", rates, "fps")
        report.target("frames a second", rate, "at least", 5000)
        report.target("distinct addresses, beside the pool's", addresses[0], "at most", pools[0])

    with report.row("pytorch/kernel", "the kernel alone, by PyTorch's profiler"):
        eager = time_eager(inputs)
        ours = report.median("ours", "kernel time", trace_ours(inputs), "us")
        report.target("times eager PyTorch's speed", eager / ours, "at least", 30)
    sys.exit(report.has_failed)


if __name__ == "__main__":
    main()
