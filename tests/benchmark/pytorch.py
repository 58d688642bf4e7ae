# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures 1080p NV12 to a letterboxed 640x640 FP16 tensor against eager PyTorch, on a GPU."""

import sys
import time

import torch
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


def time_ours(inputs: list[torch.Tensor], rounds: int = 64) -> tuple[float, float]:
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


def trace_ours(inputs: list[torch.Tensor]) -> float | None:
    """The kernel's own microseconds, without the events' overhead, if the profiler can see it."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        time_ours(inputs, rounds=4)
    times = sorted(
        event.time_range.elapsed_us()
        for event in profile.events()
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not event.name.startswith("Mem")
        and "spin_kernel" not in event.name
    )
    return float(times[len(times) // 2]) if times else None


def deliver(count: int = 20_000) -> tuple[float, int, int]:
    """Frames a second into a model's input, the addresses they had, and the pool's size."""
    source = f"videotestsrc num-buffers=1 ! video/x-raw,{NV12} ! cudapipeupload"
    repeat = f"video/x-raw(memory:CUDAMemory) ! imagefreeze num-buffers={count + 1}"
    with cudapipe.Pipeline(f"{source} ! {repeat} ! {TO_TENSOR} ! appsink sync=false") as pipeline:
        frames = iter(pipeline)
        model_input = torch.from_dlpack(next(frames)).clone()
        addresses = []
        start = time.perf_counter()
        for frame in frames:
            tensor = torch.from_dlpack(frame)
            model_input.copy_(tensor)
            addresses.append(tensor.data_ptr())
        torch.cuda.synchronize()
        rate = len(addresses) / (time.perf_counter() - start)
        stats = pipeline["process"].get_property("stats")
    if not tensor.is_cuda or stats.get_value("slow-frames"):
        sys.exit(f"The frames took a slow path: {stats.to_string()}")
    return rate, len(set(addresses)), stats.get_value("pool-frames")


def report(what: str, measured: str, target: str = "", met: bool = True) -> None:
    verdict = f"{target:<24}{'met' if met else 'MISSED'}" if target else ""
    print(f"{what:<46}{measured:>16}   {verdict}".rstrip(), flush=True)


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a GPU that PyTorch can use.")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. {__doc__}")
    inputs = make_inputs(N_INPUTS)

    difference = largest_difference(inputs[:4])
    report(
        "Largest difference",
        f"{difference:.5f}",
        f"one step, {ROUNDING:.5f}",
        difference <= ROUNDING,
    )
    eager = time_eager(inputs)
    ours, launches = time_ours(inputs)
    report("Eager PyTorch, by events", f"{eager:.1f} us")
    report("cudaprocess, by events", f"{ours:.1f} us")
    report("  faster by", f"{eager / ours:.1f} times", "30 times", eager / ours >= 30)
    report("  launches a frame", f"{launches:g}", "1", launches == 1)

    rate, addresses, pool = deliver()
    report("Delivered to PyTorch from one thread", f"{rate:.0f} a second", "5000", rate >= 5000)
    report(
        "  distinct addresses (no copy)", f"{addresses}", f"the pool's {pool}", addresses <= pool
    )

    if traced := trace_ours(inputs):
        report("cudaprocess, the kernel alone by the profiler", f"{traced:.1f} us")
        report("  faster by", f"{eager / traced:.1f} times", "30 times", eager / traced >= 30)


if __name__ == "__main__":
    main()
