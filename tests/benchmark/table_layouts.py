# SPDX-License-Identifier: LGPL-2.1-or-later
"""What tables.py writes into each block of the manual, by the names of rows and figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """With no `who`, it is the value that a target judged."""

    row: str
    who: str
    what: str
    unit: str = ""
    scale: float = 1


@dataclass(frozen=True)
class Target:
    row: str
    what: str
    unit: str = ""


@dataclass(frozen=True)
class Note:
    row: str
    what: str


# The parts of a tuple are joined. A table's first line is its heading.
Cell = str | Figure | Target | Note | tuple["Cell", ...]
Table = list[list[Cell]]

KERNEL = "kernel time"
CPU = "CPU a frame"
HOST_MEMORY, GPU_MEMORY = "peak host memory", "peak GPU memory"
FIRST_EFFECT = (
    Figure("cold/first-effect", "ours", "with an effect, at best"),
    " to ",
    Figure("cold/first-effect", "", "ms with an effect, at worst"),
)


def each(row: str, what: str, *whos: str) -> list[Cell]:
    """A cell for each, which is empty for an empty name."""
    return [Figure(row, who, what) if who else "" for who in whos]


def both(row: str, what: str) -> list[Cell]:
    return each(row, what, "ours", "stock")


def headline(label: str, row: str, what: str, unit: str, scale: float = 1) -> list[Cell]:
    return [label, *(Figure(row, who, what, unit, scale) for who in ("ours", "stock"))]


def rates(label: str, row: str, link: str = "link") -> list[Cell]:
    return [label, *each(row, "rate", "ours", "stock", link)]


def streams(label: str, row: str, who: str) -> list[Cell]:
    costs = [Figure(row, who, what) for what in (CPU, HOST_MEMORY, GPU_MEMORY)]
    return [label, *each(row, "rate", who, "link"), *costs]


def kernel(label: str, row: str, rival: str = "", rival_label: str = "") -> list[Cell]:
    beside: Cell = (f"{rival_label or rival}: ", Figure(row, rival, KERNEL)) if rival else ""
    return [label, *each(row, KERNEL, "ours", "floor"), beside]


def prebuilt(label: str, who: str) -> list[Cell]:
    return [label, *(Figure("cold/no-nvrtc", who, what) for what in ("at best", "at worst"))]


def scaling(label: str, row: str, has_stock: bool = True) -> list[Cell]:
    floors = [Figure(row, "ours", what) for what in ("geometric mean", "at worst")]
    return [label, *floors, *each(row, "time over stock's, at worst", "ours" if has_stock else "")]


def job(label: str, name: str, has_stock: bool = False, has_memory: bool = False) -> list[Cell]:
    row = f"sweep/{name}"
    times = each(row, "first job", "ours", "floor", "stock" if has_stock else "")
    return [label, *times, Figure(row, "", "extra GPU memory, MiB") if has_memory else ""]


def effect(name: str, has_memory: bool = False) -> list[Cell]:
    return job(f"`{name}`", name, has_memory=has_memory)


def judged(label: str, row: str, what: str) -> list[Cell]:
    return [label, Figure(row, "", what), Target(row, what)]


def beside_floor(label: str, row: str, what: str, stock: str = "") -> list[Cell]:
    return [label, *each(row, what, "ours", "floor", stock)]


def mix(label: str, what: str, stock: str = "stock") -> list[Cell]:
    return beside_floor(label, "mix/elsewhere", what, stock)


def key(label: str, who: str) -> list[Cell]:
    whats = ["median latency", "p99 latency", "link alone, two frames up and one down"]
    return [
        label,
        *(Figure("mix/key", who, what, scale=1e-3) for what in whats),
        Figure("mix/key", who, "first frame"),
    ]


def cameras(name: str, can_draw: bool = True) -> list[Cell]:
    def cell(step: str) -> Cell:
        ours, floor = each("cameras/elsewhere", f"{step}, {name}", "ours", "floor")
        return (ours, " (", floor, ")")

    return [name, cell("batch"), cell("crop"), cell("draw") if can_draw else ""]


def hiding(side: int) -> list[Cell]:
    times = each("cameras/hide", f"boxes of {side} pixels", "ours", "floor")
    return [f"`draw` hides four boxes of {side}x{side} on a 1080p frame", *times, "", ""]


BLOCKS: dict[str, Table | Cell] = {
    "headlines": [
        [("On an ", Note("machine", "GPU")), "gst-cudapipe", "Stock"],
        headline("4K NV12, uploaded and downloaded", "transfer/4k", "rate", " fps"),
        headline("CPU time for each of those frames", "transfer/4k", CPU, " µs"),
        headline(
            "Median latency of that round trip, live at 60 fps",
            "live/4k",
            "median latency",
            " ms",
            1e-3,
        ),
        headline("Converting 4K NV12 to RGBA", "kernel/nv12-to-rgba", KERNEL, " µs"),
        [
            "Scaling 4K NV12 to 1080p RGBA",
            Figure("kernel/scale", "ours", KERNEL, " µs, antialiased"),
            Figure("kernel/scale", "stock", KERNEL, " µs, aliased"),
        ],
        [
            "What a [common conversion](docs/conversion.md#common-conversions) adds to the start,"
            " with empty caches",
            Figure("cold/first-frame", "", "ms past a plain transfer, at worst", " ms"),
            Figure("cold/first-frame", "stock", "past a plain transfer, at worst", " ms"),
        ],
        ["**Where it is weak**", "", ""],
        headline("Host memory for the 4K round trip", "transfer/4k", HOST_MEMORY, " MB"),
        [
            "Scaling at odd sizes with no antialiasing, the worst of 14 jobs",
            Figure("sweep/aliased", "ours", "time over stock's, at worst", " times stock's time"),
            "",
        ],
        ["The first frame through an effect, with empty caches", (FIRST_EFFECT, " ms"), ""],
        [
            "The first frame of a live key, with empty caches",
            Figure("mix/key", "ours", "first frame", " s", 1e-3),
            "",
        ],
        [
            "Nine 4K streams on a 1080p wall",
            Figure("mix/elsewhere", "ours", "9 of 4K NV12 on 1080p", " µs, antialiased"),
            Figure("mix/elsewhere", "stock", "9 of 4K NV12 on 1080p", " µs, aliased"),
        ],
        [
            (
                "`lut3d` on 4K NV12, where a copy would take ",
                Figure("sweep/lut3d", "floor", "first job", " µs"),
            ),
            Figure("sweep/lut3d", "ours", "first job", " µs"),
            "",
        ],
    ],
    "hardware": (
        ("The figures were measured on an ", Note("machine", "GPU")),
        (" with ", Note("machine", "software")),
        (", and PyTorch ", Note("pytorch/machine", "PyTorch"), "."),
    ),
    "transfers": [
        ["Frames a second", "Ours", "Stock", "Link"],
        rates("4K, from the offered pool", "transfer/4k"),
        rates("1080p", "transfer/1080p"),
        rates("360p", "transfer/360p"),
        rates("4K, from the source's own reused memory", "transfer/4k-reused"),
        rates("4K, from a new `GstMemory` for each frame", "transfer/4k-new"),
        rates("4K up, to 1080p RGBA, and down", "transfer/4k-convert"),
        rates("1080p RGBA from GL textures", "gl/upload", link=""),
        rates("1080p RGBA to GL textures", "gl/download", link=""),
    ],
    "transfer-costs": [
        ["4K, from the offered pool", "Ours", "Stock"],
        ["CPU time a frame, µs", *both("transfer/4k", CPU)],
        ["Peak host memory, MB", *both("transfer/4k", HOST_MEMORY)],
        ["Peak GPU memory, MB", *both("transfer/4k", GPU_MEMORY)],
        ["Live at 60 fps: median latency, µs", *both("live/4k", "median latency")],
        ["Live at 60 fps: 99th percentile, µs", *both("live/4k", "p99 latency")],
        ["Frames in the largest pool", Figure("transfer/4k", "", "frames in the largest pool"), ""],
        [
            "Allocations once the pools have settled",
            Figure("transfer/4k", "", "allocations in steady state"),
            "",
        ],
    ],
    "streams": [
        [
            "1080p NV12",
            "Frames a second in all",
            "Link",
            "CPU time a frame, µs",
            "Host memory, MB",
            "GPU memory, MB",
        ],
        streams("1 stream up and down", "streams/scaling", "ours x1"),
        streams("16 streams", "streams/scaling", "ours x16"),
        streams("160 streams", "streams/scaling", "ours x160"),
        streams("16 streams up and to 640x640 FP16 tensors", "streams/tensors", "ours"),
    ],
    "slow-neighbour": [
        ["Latency of the other 15 streams, µs", "With no slow kernel", "Beside it"],
        *(
            [label, *each("streams/slow-neighbour", what, "no slow kernel", "beside it")]
            for label, what in [("Median", "median latency"), ("99th percentile", "p99 latency")]
        ),
    ],
    "starts": [
        ["From building a 1080p pipeline to its first frame, ms", "Ours", "Stock"],
        ["A plain transfer", *both("cold/first-frame", "plain transfer")],
        [
            "What a common conversion adds to that, at worst",
            Figure("cold/first-frame", "", "ms past a plain transfer, at worst"),
            Figure("cold/first-frame", "stock", "past a plain transfer, at worst"),
        ],
        ["NV12 through one built-in effect", FIRST_EFFECT, ""],
        ["Through an effect, with a warm cache", Figure("startup", "", "ms with a warm cache"), ""],
    ],
    "changes": [
        ["The worst frame, ms", "Ours", "Stock"],
        ["A zoom of 1080p from 1x to 5x", *both("cold/zoom", "worst frame")],
        [
            "A drag of the input's size, from 720p down to 360p and up to 1080p",
            *both("cold/drag-input", "worst frame"),
        ],
        ["The same drag of the output's size", *both("cold/drag-output", "worst frame")],
        [
            "A steady stream, while a neighbour's output is dragged",
            *both("cold/neighbour", "worst frame while its output is dragged"),
        ],
        [
            "A steady stream, while a neighbour starts and stops",
            *both("cold/neighbour", "worst frame while it starts and stops"),
        ],
    ],
    "copy-rate": (
        "That copy read and wrote ",
        Figure("kernel/copy", "GPU", "bytes read and written", " GB/s."),
    ),
    "kernels": [
        ["Microseconds", "Ours", "Floor", "Rival"],
        kernel("4K NV12 to RGBA", "kernel/nv12-to-rgba", "stock"),
        kernel("4K RGBA to NV12", "kernel/rgba-to-nv12", "stock"),
        kernel(
            "4K NV12 to 1080p RGBA, antialiased bilinear", "kernel/scale", "stock", "stock, aliased"
        ),
        ["The same with Lanczos", *each("kernel/scale", KERNEL, "ours, Lanczos", "floor", "")],
        kernel("1080p NV12 to a letterboxed 640x640 FP16 tensor", "kernel/tensor"),
        [
            "4K NV12 to RGBA with five `pixel` effects",
            Figure("kernel/fusion", "ours", KERNEL),
            Figure("kernel/nv12-to-rgba", "floor", KERNEL),
            ("five elements: ", Figure("kernel/fusion", "five elements", KERNEL)),
        ],
        kernel("`blur, sigma=3` on 4K RGBA", "kernel/blur", "NPP"),
    ],
    "formats": [
        ["Every format, to or from RGBA at 4K", "Best", "Worst"],
        [
            "Time, in floors",
            Figure("kernel/formats", "ours", "over the floor, at best"),
            Figure("kernel/formats", "", "times the floor, at worst"),
        ],
    ],
    "prebuilt": [
        ["The prebuilt kernel's time over the specialised one's", "Best", "Worst"],
        prebuilt("With no scaling", "unscaled"),
        prebuilt("With scaling", "scaled"),
    ],
    "scaling": [
        [
            "Scaling at any size and ratio, in floors",
            "Geometric mean",
            "Worst",
            "Our time over stock's, at worst",
        ],
        scaling("Antialiased bilinear, 20 jobs", "sweep/bilinear"),
        scaling("`antialias=false`, 14 jobs", "sweep/aliased"),
        scaling("To a tensor, 12 jobs", "sweep/tensor", has_stock=False),
    ],
    "effects": [
        ["4K NV12 to NV12", "Ours, µs", "Floor, µs", "Stock, µs", "Extra GPU memory, MiB"],
        job("A mirror", "mirror", has_stock=True),
        job("A quarter turn", "turn", has_stock=True),
        job("Tone mapping, from PQ in P010", "pq"),
        job("Tone mapping, from HLG in P010", "hlg"),
        *map(effect, ["grayscale", "invert", "balance", "gamma", "overlay", "lut3d"]),
        job("`chromakey`, to BGRA", "chromakey"),
        *map(effect, ["histogram", "autolevels", "whitebalance", "remap"]),
        *(effect(name, has_memory=True) for name in ["warp", "undistort", "sharpen", "sobel"]),
        *(effect(name, has_memory=True) for name in ["median", "denoise", "bilateral"]),
        job("`pixelate`, on 200x200 pixels", "pixelate", has_memory=True),
        job("`blur` with sigma 3", "blur-3", has_memory=True),
        job("`blur` with sigma 20", "blur-20", has_memory=True),
        *map(effect, ["bloom", "canny", "background"]),
    ],
    "mixing": [
        ["Microseconds a frame", "Ours", "Floor", "Stock `cudacompositor`", "Target"],
        [
            "Sixteen 1080p NV12 streams on a 4K wall",
            *each("mix/wall", KERNEL, "ours", "floor", "stock"),
            Target("mix/wall", "kernel time, in us"),
        ],
        [
            "A 4K NV12 picture with one small inset",
            *each("mix/inset", KERNEL, "ours", "floor", "stock"),
            Target("mix/inset", "times the floor", " floors"),
        ],
        [
            "A line of text on 4K NV12",
            *each("kernel/text", KERNEL, "ours", "floor", ""),
            Target("kernel/text", "times the floor", " floors"),
        ],
        [
            "Deinterlacing 1080i NV12, for each frame out",
            *each("kernel/deinterlace", KERNEL, "ours", "floor", ""),
            Target("kernel/deinterlace", "microseconds for each frame out"),
        ],
    ],
    "mixing-elsewhere": [
        ["Microseconds a frame", "Ours", "Floor", "Stock `cudacompositor`"],
        mix("Nine 720p I420 streams on a 1080p wall", "9 of 720p I420 on 1080p"),
        mix("Nine 4K NV12 streams on a 1080p wall", "9 of 4K NV12 on 1080p"),
        mix("Twenty-five 1080p NV12 streams on a 4K wall", "25 of 1080p NV12 on 4K"),
        mix("Sixteen 1080p P010 streams on a 4K wall", "16 of 1080p P010 on 4K"),
        mix("Sixteen 1080p UYVY streams on a 4K wall", "16 of 1080p UYVY on 4K", stock=""),
        mix("Sixteen 1080p NV12 streams on a 4K BGRx wall", "16 of 1080p NV12 on 4K BGRx"),
        mix("Four 1080p v210 streams on a 1080p wall", "4 of 1080p v210 on 1080p", stock=""),
        *(
            mix(f"An inset on {name}", f"inset on {name}", "" if "v210" in name else "stock")
            for name in ["4K P010", "4K v210", "1440p BGRx", "1080p NV12", "1366x768 I420"]
        ),
        *(
            beside_floor(f"A line of text on {name}", "kernel/text", name)
            for name in ["4K P010", "4K v210", "1440p BGRx", "1080p NV12"]
        ),
        *(
            beside_floor(f"Deinterlacing {name}", "kernel/deinterlace", name)
            for name in [
                "1080i UYVY",
                "1080i v210",
                "1080i P010",
                "576i UYVY",
                "1080i UYVY to 720p NV12",
            ]
        ),
    ],
    "live-key": [
        [
            "A live key, ms",
            "Median",
            "99th percentile",
            "The link alone",
            "The first frame",
            "Target",
        ],
        [
            *key("4K v210", "ours"),
            ("99th percentile ", Target("mix/key", "99th-percentile latency, in ms")),
        ],
        [*key("4K v210, without the time", "ours, with no clock"), ""],
        [*key("1080p UYVY", "ours, in 1080p UYVY"), ""],
    ],
    "camera-kernels": [
        ["Microseconds", "Ours", "Floor", "Rival", "Target"],
        [
            *kernel(
                "`cudabatch`: 32 frames of 1080p NV12 to 640x640 FP16",
                "cameras/batch",
                "torch.compile",
            ),
            Target("cameras/batch", "kernel time, in us"),
        ],
        [
            *kernel(
                "`crop`: 128 boxes of random sizes to 224x224 FP16",
                "cameras/crop",
                "roi_align",
                "`roi_align` with its conversion",
            ),
            Target("cameras/crop", "kernel time, in us"),
        ],
        [
            *kernel("`draw`: 50 labelled boxes on a 1080p frame", "cameras/draw"),
            Target("cameras/draw", "kernel time, in us"),
        ],
        *map(hiding, [128, 256, 512, 1024]),
    ],
    "cameras-elsewhere": [
        ["Microseconds, and the floor in brackets", "`cudabatch`", "`crop`", "`draw`"],
        *map(cameras, ["720p I420", "1080p UYVY", "1366x768 RGB", "4K P010"]),
        cameras("NV12 in four sizes", can_draw=False),
    ],
    "camera-job": [
        ["The whole job", "Ours", "Target"],
        [
            "From files: frames a second",
            Figure("cameras/files", "ours", "rate"),
            Target("cameras/files", "frames a second"),
        ],
        [
            "Live: CPU cores, with decoding",
            Figure("cameras/live", "ours", "CPU"),
            Target("cameras/live", "cores"),
        ],
        judged("Live: GPU memory, GB", "cameras/live", "GPU memory, in GB"),
        ["Live: host memory, GB", Figure("cameras/live", "ours", "host memory"), ""],
        judged("Live: frames lost", "cameras/live", "frames lost"),
        ["Live: median latency, ms", Figure("cameras/live", "calm", "median latency"), ""],
        ["Live: 99th-percentile latency, ms", Figure("cameras/live", "calm", "p99 latency"), ""],
        judged(
            "With three cameras in trouble: frames that the others lose",
            "cameras/live",
            "frames that the others lose in trouble",
        ),
        judged(
            "With three in trouble: rise of the others' 99th percentile, ms",
            "cameras/live",
            "rise of the others' p99 latency, in ms",
        ),
    ],
    "pytorch": [
        ["1080p NV12 to a letterboxed 640x640 FP16 tensor", "Measured"],
        ["Eager PyTorch", Figure("pytorch/tensor", "eager PyTorch", "time by events", " µs")],
        [
            "`cudaprocess`, the kernel alone in PyTorch's profiler",
            Figure("pytorch/kernel", "ours", KERNEL, " µs"),
        ],
        [
            "`cudaprocess`, between two events, whose own cost this includes",
            Figure("pytorch/tensor", "ours", "time by events", " µs"),
        ],
        [
            "Frames delivered to one Python thread, with no copy",
            Figure("pytorch/delivery", "ours", "rate", " a second"),
        ],
        [
            "The largest difference from PyTorch's tensor, in FP16 steps",
            Figure("pytorch/tensor", "", "largest difference, in FP16 steps"),
        ],
    ],
}
