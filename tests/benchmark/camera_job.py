# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows of many_cameras.py that run the whole job: from files, and from live cameras."""

import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import gi
import torch
from camera_feeds import FIRST_STEADY, FRAME_RATE, RECONNECTS, start_feeds
from pytorch import HEIGHT, SIDE, WIDTH
from results import Report, percentile, spread_of
from torchvision import models

import cudapipe

gi.require_version("GstBase", "1.0")
from gi.repository import GObject, Gst, GstBase

N_CAMERAS, BOXES_A_FRAME, CROP_SIDE = 32, 4, 224
NAMES = [f"class {number}" for number in range(80)]
N_SLICES = 10
SETTLING_SECONDS = 2
# How long the cameras may take to start, which includes the first kernels' compiles.
PATIENCE_SECONDS = 60


def make_boxes(n_frames: int, each: int, least: int = 32, most: int = 512) -> torch.Tensor:
    """From `least` to `most` pixels a side, and within their frames."""
    sizes = least + (most - least) * torch.rand(n_frames * each, 2)
    corners = (torch.tensor([WIDTH, HEIGHT]) - sizes) * torch.rand(n_frames * each, 2)
    frames = torch.arange(n_frames).repeat_interleave(each)[:, None].float()
    return torch.cat([frames, corners, corners + sizes], dim=1).cuda()


class Job:
    """Detects, crops, classifies, draws and tiles. The models have random weights, so the boxes are
    made up. Both models always get all their rows, since cuDNN plans anew for each shape."""

    def __init__(self) -> None:
        self._detect, self._classify = (
            models.resnet18(num_classes=len(NAMES)).cuda().half().eval() for _ in range(2)
        )
        self._boxes = make_boxes(N_CAMERAS, BOXES_A_FRAME)
        self._first_of_each_frame = (torch.arange(len(self._boxes)) % BOXES_A_FRAME == 0).cuda()
        self._wall = torch.zeros(N_CAMERAS, 180, 320, 3, dtype=torch.uint8).cuda()
        self._done = torch.cuda.Event(blocking=True)

        # What PyTorch loads for these is then not taken for the job's memory.
        self._detect(torch.zeros(N_CAMERAS, 3, SIDE, SIDE).cuda().half())
        self._label(torch.zeros(len(self._boxes), 3, CROP_SIDE, CROP_SIDE).cuda().half())
        self.wait()

    def _label(self, crops: torch.Tensor) -> torch.Tensor:
        """One box of each frame gets class 0, which is hidden."""
        classes = self._classify(crops).argmax(1).clamp_(min=1)
        return classes.masked_fill_(self._first_of_each_frame, 0)

    def run(self, batch: cudapipe.Batch) -> None:
        self._detect(torch.from_dlpack(batch))
        size = (CROP_SIDE, CROP_SIDE)
        crops = cudapipe.crop(batch.frames, self._boxes, size=size, dtype="float16")
        classes = self._label(torch.from_dlpack(crops))
        shown = cudapipe.draw(batch.frames, self._boxes, classes=classes, names=NAMES, hide=[0])
        for source, frame in zip(batch.sources, shown, strict=True):
            cudapipe.convert(frame, size=(320, 180), format="RGB", out=self._wall[source])

    def wait(self) -> None:
        """It sleeps, where torch.cuda.synchronize would spin and be counted as CPU time."""
        self._done.record()
        self._done.synchronize()


@dataclass
class Stretch:
    """What happened over some seconds. The first two lists have a sample for each slice of them."""

    rates: list[float] = field(default_factory=list)
    cores: list[float] = field(default_factory=list)
    # A frame's camera, its timestamp in nanoseconds, and the moment at which its job was done.
    frames: list[tuple[int, int | None, float]] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # for each camera

    def latencies(self, starts: dict[int, float]) -> list[float]:
        """Those of the steady cameras, in milliseconds from when each frame was sent."""
        steady = [frame for frame in self.frames if frame[0] >= FIRST_STEADY]
        if any(pts is None for _, pts, _ in steady):
            raise RuntimeError("The decoder gave a frame no timestamp.")
        return [(done - starts[id] - (pts or 0) / 1e9) * 1e3 for id, pts, done in steady]


def work(cameras: cudapipe.Sources, job: Job) -> Iterator[cudapipe.Batch]:
    """Yields each batch once the GPU has done its job."""
    while (batch := cameras.read(timeout=PATIENCE_SECONDS)) is not None:
        job.run(batch)
        job.wait()
        yield batch
    raise RuntimeError(f"The sources ended early: {cameras.stats}")


def watch(cameras: cudapipe.Sources, job: Job, seconds: float) -> Stretch:
    stretch, before = Stretch(), cameras.stats
    for _ in range(N_SLICES):
        start, cpu, count = time.monotonic(), time.process_time(), len(stretch.frames)
        for batch in work(cameras, job):
            now = time.monotonic()
            rows = zip(batch.sources, batch.frames, strict=True)
            stretch.frames += [(id, frame.pts, now) for id, frame in rows]
            if now - start >= seconds / N_SLICES:
                break
        stretch.rates.append((len(stretch.frames) - count) / (now - start))
        stretch.cores.append((time.process_time() - cpu) / (now - start))
    stretch.dropped = [stats.dropped - before[id].dropped for id, stats in cameras.stats.items()]
    return stretch


def warm_up(cameras: cudapipe.Sources, job: Job, report: Report) -> None:
    seen: set[int] = set()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for batch in work(cameras, job):
        seen.update(batch.sources)
        if len(seen) == N_CAMERAS:
            break
        late = {id: stats for id, stats in cameras.stats.items() if id not in seen}
        if time.monotonic() > deadline or any(each.state == "failed" for each in late.values()):
            raise RuntimeError(f"Not every camera started: {late}")
    watch(cameras, job, SETTLING_SECONDS)
    report.note("decoder", ", ".join(sorted({str(s.decoder) for s in cameras.stats.values()})))


def measure_files(report: Report, clip: Path, seconds: float) -> None:
    """Files wait for the job, so this is the most that it can do."""
    job = Job()
    with tempfile.TemporaryDirectory() as folder:
        # Long enough for ten times the cameras' rate.
        path = Path(folder) / "long.h264"
        path.write_bytes(clip.read_bytes() * round(10 * (seconds + SETTLING_SECONDS + 1)))
        with cudapipe.Sources(
            [path] * N_CAMERAS, size=(SIDE, SIDE), dtype="float16", errors="raise"
        ) as cameras:
            warm_up(cameras, job, report)
            stretch = watch(cameras, job, seconds)
    rate = report.median("ours", "rate", stretch.rates, "fps")
    report.median("ours", "CPU", stretch.cores, "cores")
    report.target("frames a second", rate, "at least", N_CAMERAS * FRAME_RATE)


def make_live(decodebin: Gst.Element, source: GstBase.BaseSrc) -> bool:
    """A named pipe would otherwise be a file, which is never dropped from or connected again."""
    source.set_live(True)
    return True


def used_bytes() -> tuple[int, int]:
    """Of the GPU's memory, less PyTorch's tensors, and of the host's."""
    free, total = torch.cuda.mem_get_info()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return total - free - torch.cuda.memory_reserved(), pages * os.sysconf("SC_PAGE_SIZE")


def measure_live(report: Report, clip: Path, other_clip: Path, seconds: float) -> None:
    job, troubles = Job(), list[cudapipe.SourceError]()
    decodebin = Gst.ElementFactory.make("uridecodebin")
    hook = GObject.add_emission_hook(decodebin, "source-setup", make_live)
    before = used_bytes()
    try:
        with (
            start_feeds(N_CAMERAS, clip, other_clip) as feeds,
            cudapipe.Sources(
                feeds.paths, size=(SIDE, SIDE), dtype="float16", errors=troubles.append
            ) as cameras,
        ):
            warm_up(cameras, job, report)
            calm = watch(cameras, job, seconds)
            device, host = (now - then for now, then in zip(used_bytes(), before, strict=True))
            feeds.begin_trouble()
            troubled = watch(cameras, job, seconds)
            reconnects = cameras.stats[RECONNECTS].reconnects
            unexpected = [str(each) for each in troubles if each.source != RECONNECTS]
            cameras.close()
            starts = feeds.stop()
    finally:
        GObject.remove_emission_hook(decodebin, "source-setup", hook)

    report.median("ours", "rate", calm.rates, "fps")
    report.target("cores", report.median("ours", "CPU", calm.cores, "cores"), "at most", 1.5)
    report.target("GPU memory, in GB", device / 1e9, "at most", 2.5)
    report.figure("ours", "host memory", host / 1e9, "GB")
    report.target("frames lost", sum(calm.dropped), "at most", 0)
    worst = []
    for who, stretch in [("calm", calm), ("in trouble", troubled)]:
        times = stretch.latencies(starts)
        worst.append(percentile(times, 99))
        report.figure(who, "median latency", percentile(times, 50), "ms", spread_of(times))
        report.figure(who, "p99 latency", worst[-1], "ms")
    lost = sum(troubled.dropped[FIRST_STEADY:])
    report.target("frames that the others lose in trouble", lost, "at most", 0)
    report.target("rise of the others' p99 latency, in ms", worst[1] - worst[0], "at most", 5)
    report.note("reconnects", str(reconnects))
    for text in unexpected:
        report.note("unexpected trouble", text)
