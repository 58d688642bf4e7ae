#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the pictures and the list of parameters in docs/effects.md. Needs Pillow.

Usage: [cudapipe-emulate] tools/make_gallery.py BUILD_FOLDER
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
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, HEIGHT = SIZE = (240, 136)
SUPERSAMPLING = 4
SHOWN_ON_NOISE = ("median", "bilateral", "denoise")


def draw_scene() -> Image.Image:
    scene = Image.new("RGBA", (WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING))
    pen = ImageDraw.Draw(scene)
    for y in range(scene.height):
        pen.line((0, y, scene.width, y), (70 + y // 7, 140 + y // 9, 230))
    pen.ellipse((760, 50, 880, 170), "#ffe066")
    pen.ellipse((-300, 340, 560, 900), "#3f8f45")
    pen.ellipse((300, 370, 1300, 900), "#63ad4a")
    pen.rectangle((330, 270, 590, 450), "#f3e6d0")
    pen.polygon((300, 275, 460, 170, 620, 275), "#b8402f")
    pen.rectangle((360, 340, 420, 450), "#5a3825")
    for x, y in itertools.product((470, 515), (310, 355)):
        pen.rectangle((x, y, x + 36, y + 36), "#27364a")
    pen.rectangle((135, 290, 160, 420), "#5a3825")
    pen.ellipse((70, 170, 225, 325), "#1f6b3a")
    for x in range(660, 960, 30):
        pen.rectangle((x, 410, x + 10, 480), "white")
    pen.rectangle((645, 435, 960, 443), "white")
    return scene.reduce(SUPERSAMPLING)


def add_noise(picture: Image.Image, seed: int) -> Image.Image:
    generator = random.Random(seed)
    levels = bytes(round(generator.gauss(128, 12)) for _ in range(WIDTH * HEIGHT))
    noise = Image.frombytes("L", SIZE, levels).convert("RGBA")
    noisy = ImageChops.add(picture, noise, offset=-128)
    noisy.putalpha(255)
    return noisy


def write_files(folder: Path) -> None:
    """The logo, the table and the map that the chains name."""
    logo = Image.new("RGBA", (192, 192), (255, 255, 255, 0))
    pen = ImageDraw.Draw(logo)
    pen.ellipse((0, 0, 191, 191), (0, 0, 0, 140))
    pen.polygon((70, 48, 70, 144, 148, 96), "white")
    logo.reduce(SUPERSAMPLING).save(folder / "logo.png")

    lines = ["LUT_3D_SIZE 2"]
    for blue, green, red in itertools.product((0, 1), repeat=3):
        luma = 0.3 * red + 0.6 * green + 0.1 * blue
        lines.append(
            f"{0.1 + 0.7 * luma + 0.3 * red} {0.05 + 0.85 * luma} {0.4 * luma + 0.2 * blue}"
        )
    (folder / "look.cube").write_text("\n".join(lines))

    places = (
        struct.pack("<3f", x + 3 * math.sin(y / 4), y, 0)
        for y in reversed(range(HEIGHT))
        for x in range(WIDTH)
    )
    (folder / "ripples.pfm").write_bytes(b"PF\n%d %d\n-1\n" % SIZE + b"".join(places))


def run_chain(chain: str, frames: list[Image.Image], folder: Path) -> tuple[Image.Image, str]:
    """The last frame to come out, and the pipeline's messages."""
    (folder / "in.raw").write_bytes(b"".join(frame.tobytes() for frame in frames))
    before = f"filesrc location=in.raw ! rawvideoparse format=rgba width={WIDTH} height={HEIGHT}"
    after = "cudapipedownload ! video/x-raw,format=RGBA ! filesink location=out.raw"
    words = f"gst-launch-1.0 -m {before} ! cudapipeupload ! cudaprocess".split()
    words += [f"effects={chain}", "!", *after.split()]
    messages = subprocess.check_output(words, cwd=folder, text=True)
    last = (folder / "out.raw").read_bytes()[-4 * WIDTH * HEIGHT :]
    return Image.frombytes("RGBA", SIZE, last), messages


def draw_histogram(picture: Image.Image, messages: str) -> None:
    listed = re.findall(r"luma=[^<]*<([^>]*)>", messages.replace("\\", ""))[-1]
    counts = [int(count) for count in re.findall(r"\d+", listed)]
    pen = ImageDraw.Draw(picture)
    pen.rectangle((6, 6, 137, 50), "#202020")
    for column in range(128):
        height = 40 * (max(counts[2 * column : 2 * column + 2]) / max(counts)) ** 0.5
        pen.line((8 + column, 48, 8 + column, 48 - height), "white")


def make_picture(name: str, chain: str, scene: Image.Image, folder: Path) -> Image.Image:
    frames = [add_noise(scene, seed) for seed in (1, 2)] if name in SHOWN_ON_NOISE else [scene]
    if name == "background":
        frames.append(ImageChops.offset(scene, 4, 0))
    picture, messages = run_chain(chain, frames, folder)
    if name in SHOWN_ON_NOISE:
        picture.paste(frames[-1].crop((0, 0, WIDTH // 2, HEIGHT)))
    if name == "histogram":
        draw_histogram(picture, messages)
    return picture


def main(build: Path) -> None:
    os.environ["GST_PLUGIN_PATH"] = str(build / "plugin")
    page = (DOCS / "effects.md").read_text()
    scene = draw_scene()

    (DOCS / "gallery").mkdir(exist_ok=True)
    scene.save(DOCS / "gallery/original.png", optimize=True)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for name, chain in re.findall(r"gallery/(\w+)\.png\)<br><code>(.*?)</code>", page):
            picture = make_picture(name, html.unescape(chain), scene, Path(folder))
            picture.save(DOCS / f"gallery/{name}.png", optimize=True)

    listing = subprocess.check_output([build / "tools/command/cudapipe", "effects"], text=True)
    page = re.sub(r"(?<=```text\n).*?(?=```)", lambda _: listing, page, count=1, flags=re.S)
    (DOCS / "effects.md").write_text(page)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
