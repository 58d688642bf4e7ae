#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes docs/gallery and the list of parameters in docs/effects.md. Needs Pillow and PyGObject.

Usage: [cudapipe-emulate] tools/make_gallery.py BUILD_FOLDER

The test picture is painted by docs/gallery/landscape.cu. Each effect's picture is made with the
chain that effects.md shows under it.
"""

import html
import itertools
import math
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import gi
from PIL import Image, ImageChops, ImageDraw

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, HEIGHT = SIZE = (288, 162)
SUPERSAMPLING = 4
# With this, the boat and the balloon are out of the picture.
EMPTY = "drift=5"

# The left half of these pictures shows the input, which is not the usual one.
SPLIT = ("autolevels", "bilateral", "chromakey", "denoise", "key", "median", "whitebalance")
# Each has a label, and its x, y, width and height as shares of the picture.
REGIONS = (("balloon", 0.595, 0.1, 0.15, 0.335), ("boat", 0.325, 0.6, 0.125, 0.225))
MIX = """cudamix name=element effects="overlay, file=logo.png, x=576, y=16"
  sink_1::xpos=16 sink_1::ypos=245 sink_1::width=176 sink_1::height=99
  sink_1::crop-left=320 sink_1::crop-right=32 sink_1::crop-bottom=198
  sink_2::xpos=448 sink_2::ypos=245 sink_2::width=176 sink_2::height=99 sink_2::alpha=0.6"""

Region = tuple[str, float, float, float, float]


def caps_of(size: tuple[int, int]) -> str:
    return f"video/x-raw,format=RGBA,width={size[0]},height={size[1]},framerate=25/1"


def to_buffer(picture: Image.Image, index: int, regions: Sequence[Region]) -> Gst.Buffer:
    buffer = Gst.Buffer.new_wrapped(picture.tobytes())
    buffer.duration = Gst.SECOND // 25
    buffer.pts = index * buffer.duration
    for label, *shares in regions:
        box = (round(share * side) for share, side in zip(shares, picture.size * 2, strict=True))
        GstVideo.buffer_add_video_region_of_interest_meta(buffer, label, *box)
    return buffer


def run(
    element: str, *streams: Sequence[Image.Image], regions: Sequence[Region] = ()
) -> tuple[Image.Image, str]:
    """Sends streams through the element named `element`. Gives its last frame and its results."""
    size = streams[0][0].size
    description = f"{element} ! cudapipedownload ! {caps_of(size)} ! appsink name=sink sync=false"
    for number, frames in enumerate(streams):
        description += f" appsrc name=source{number} format=time caps={caps_of(frames[0].size)}"
        description += " ! cudapipeupload ! element."
    pipeline = Gst.parse_launch(description)
    pipeline.set_state(Gst.State.PLAYING)
    for number, frames in enumerate(streams):
        source = pipeline.get_by_name(f"source{number}")
        for index, frame in enumerate(frames):
            source.emit("push-buffer", to_buffer(frame, index, regions))
        source.emit("end-of-stream")

    sink = pipeline.get_by_name("sink")
    sink.set_property("wait-on-eos", False)
    results = ""
    while (
        message := pipeline.get_bus().timed_pop(Gst.CLOCK_TIME_NONE)
    ).type != Gst.MessageType.EOS:
        if message.type in (Gst.MessageType.ERROR, Gst.MessageType.WARNING):
            sys.exit(f"{description}\n{message.get_structure().get_value('gerror').message}")
        if message.has_name("cudapipe-results"):
            results = message.get_structure().to_string()
    last = sink.get_property("last-sample").get_buffer()
    pixels = last.extract_dup(0, last.get_size())
    pipeline.set_state(Gst.State.NULL)
    return Image.frombytes("RGBA", size, pixels), results


@cache
def paint_large(parameters: str) -> Image.Image:
    blank = Image.new("RGBA", (WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING))
    chain = f"kernel, file='{DOCS}/gallery/landscape.cu', {parameters}"
    return run(f'cudaprocess name=element effects="{chain}"', [blank])[0]


def paint(parameters: str = "drift=0", size: tuple[int, int] = SIZE) -> Image.Image:
    return paint_large(parameters).resize(size, Image.Resampling.LANCZOS)


def add_noise(picture: Image.Image, seed: int) -> Image.Image:
    generator = random.Random(seed)
    levels = bytes(round(generator.gauss(128, 14)) for _ in range(WIDTH * HEIGHT))
    return ImageChops.add(picture, Image.frombytes("L", SIZE, levels).convert("RGBA"), offset=-128)


def add_specks(picture: Image.Image) -> Image.Image:
    generator = random.Random(0)
    for _ in range(WIDTH * HEIGHT // 16):
        place = generator.randrange(WIDTH), generator.randrange(HEIGHT)
        ImageDraw.Draw(picture).point(place, generator.choice(("black", "white")))
    return picture


def choose_input(name: str) -> list[Image.Image]:
    """The frames on which an effect has something to do."""
    match name:
        case "autolevels":
            frames = [Image.blend(paint(), Image.new("RGBA", SIZE, "gray"), 0.55)]
        case "whitebalance":
            frames = [ImageChops.multiply(paint(), Image.new("RGBA", SIZE, (170, 204, 255)))]
        case "bilateral" | "denoise":
            frames = [add_noise(paint(), seed) for seed in (1, 2)]
        case "median":
            frames = [add_specks(paint())]
        case "chromakey" | "key":
            frames = [paint("green-screen=true")]
        case "background":
            frames = [paint(EMPTY), paint()]
        case _:
            frames = [paint()]
    for frame in frames:
        frame.putalpha(255)
    return frames


def write_files() -> None:
    """The logo, the table and the map that the chains name."""
    logo = Image.new("RGBA", (192, 192), (255, 255, 255, 0))
    pen = ImageDraw.Draw(logo)
    pen.ellipse((0, 0, 191, 191), (0, 0, 0, 140))
    pen.polygon((70, 48, 70, 144, 148, 96), "white")
    logo.reduce(SUPERSAMPLING).save("logo.png")

    lines = ["LUT_3D_SIZE 2"]
    for blue, green, red in itertools.product((0, 1), repeat=3):
        luma = 0.3 * red + 0.6 * green + 0.1 * blue
        lines.append(
            f"{0.1 + 0.7 * luma + 0.3 * red} {0.05 + 0.85 * luma} {0.4 * luma + 0.2 * blue}"
        )
    Path("look.cube").write_text("\n".join(lines))

    places = (
        struct.pack("<3f", x + 3 * math.sin(y / 4), y, 0)
        for y in reversed(range(HEIGHT))
        for x in range(WIDTH)
    )
    Path("ripples.pfm").write_bytes(b"PF\n%d %d\n-1\n" % SIZE + b"".join(places))


def draw_histogram(picture: Image.Image, results: str) -> None:
    listed = re.findall(r"luma=[^<]*<([^>]*)>", results.replace("\\", ""))[-1]
    counts = [int(count) for count in re.findall(r"\d+", listed)]
    pen = ImageDraw.Draw(picture)
    pen.rectangle((6, 6, 137, 50), "#202020")
    for column in range(128):
        height = 40 * (max(counts[2 * column : 2 * column + 2]) / max(counts)) ** 0.5
        pen.line((8 + column, 48, 8 + column, 48 - height), "white")


def draw_checkerboard() -> Image.Image:
    board = Image.new("RGBA", SIZE, "white")
    for x, y in itertools.product(range(0, WIDTH, 9), range(0, HEIGHT, 9)):
        if (x + y) % 2:
            board.paste("lightgray", (x, y, x + 9, y + 9))
    return board


def draw_bars() -> Image.Image:
    bars = Image.new("RGBA", (7, 1))
    bars.putdata([(191 * (i % 4 < 2), 191 * (i < 4), 191 * (i % 2 == 0), 255) for i in range(7)])
    return bars.resize(SIZE, Image.Resampling.NEAREST)


def show_effect(name: str, chain: str) -> Image.Image:
    frames = choose_input(name)
    if pad := {"key": "background", "transition": "to"}.get(name):
        mixer = f'cudamix name=element effects="{chain}" sink_1::input={pad}'
        picture, results = run(mixer, frames, [paint(EMPTY) if name == "key" else draw_bars()])
    else:
        process = f'cudaprocess name=element effects="{chain}"'
        picture, results = run(process, frames, regions=REGIONS)
    if name in SPLIT:
        picture.paste(frames[-1].crop((0, 0, WIDTH // 2, HEIGHT)))
        picture.paste("white", (WIDTH // 2, 0, WIDTH // 2 + 1, HEIGHT))
    if name == "histogram":
        draw_histogram(picture, results)
    return Image.alpha_composite(draw_checkerboard(), picture)


def save(picture: Image.Image, name: str) -> None:
    """A palette of 256 colours keeps the file small."""
    picture = picture.convert("RGB")
    palette = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=8)
    picture.quantize(palette=palette).save(DOCS / f"gallery/{name}.png", optimize=True)


def main(build: Path) -> None:
    os.environ["GST_PLUGIN_PATH"] = str(build / "plugin")
    Gst.init([])
    page = (DOCS / "effects.md").read_text()

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_files()
        save(paint(), "original")
        for name, chain in re.findall(r"gallery/(\w+)\.png\)<br><code>(.*?)</code>", page):
            save(show_effect(name, html.unescape(chain)), name)
        large = [paint(size=(640, 360))]
        save(run(MIX, large, large, [draw_bars()])[0], "mix")

    listing = subprocess.check_output([build / "tools/command/cudapipe", "effects"], text=True)
    page = re.sub(r"(?<=```text\n).*?(?=```)", lambda _: listing, page, count=1, flags=re.S)
    (DOCS / "effects.md").write_text(page)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
