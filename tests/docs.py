#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the pipelines and kernels that README.md and docs/ show, and checks their links.

Usage: docs.py BUILD_FOLDER [PAGE...]

Each page is run from top to bottom, in a folder of its own that starts with clip.mp4, logo.png,
look.cube, ripples.pfm and examples/.

- A ```cuda block is a whole kernel. It is saved under the name in its first line, if that is like
  `// gain.cu`, and it is checked by `cudapipe check` and run on a few frames. A name that ends in
  .cuh is only saved.
- In a ```sh block, each command that starts with one of PROGRAMS goes to /bin/sh as it is written.
  It must succeed with no warning. The block's other commands are left alone.
- A pipeline with no num-buffers and no file to read is interrupted once it plays.
- A pipeline is skipped if it lacks an element that OPTIONAL_ELEMENTS matches, or a working OpenGL.
- Each chain in a table cell, written <code>CHAIN</code>, is run on a few frames.
- Each link within the repository must lead to a file, and to a heading if it names one.

A comment on the line before a block changes that:

    <!-- test: needs a GPU -->          skipped on the emulator
    <!-- test: on any machine -->       also run on v210 and grey, with the stock short names
    <!-- test: save only -->            a kernel that is built by a later command
    <!-- test: skip, as REASON -->      a fragment, or something that needs other hardware
    <!-- test: output of COMMAND -->    the block must be what that command prints
"""

import ctypes
import html
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
PROGRAMS = {"gst-launch-1.0", "gst-inspect-1.0", "cudapipe", "cudapipe-emulate", "nvcc"}
OPTIONAL_ELEMENTS = (
    r"nv\w+|gl\w+|cuda(?:convert|scale|compositor)\w*|x264enc|vp8enc|jpegenc|avdec_\w+|\w+videosink"
)
TIMEOUT_SECONDS = 200

ITEM = re.compile(
    r"(?:^<!-- test: (?P<note>[^\n]*?) -->\n+)?^```(?P<language>\w*)\n(?P<text>.*?)^```$"
    r"|<code>(?P<chain>[^\n]*?)</code>",
    re.M | re.S,
)
FENCED = re.compile(r"^```.*?^```$", re.M | re.S)
LINK = re.compile(r"\]\((?!\w+:)(?P<file>[^)#\s]*)(?:#(?P<anchor>[^)\s]+))?\)")
FIXTURES = """
gst-launch-1.0 videotestsrc num-buffers=5 ! video/x-raw,format=I420,width=320,height=180 \
  ! jpegenc ! qtmux ! filesink location=clip.mp4
gst-launch-1.0 videotestsrc num-buffers=1 foreground-color=0x80ff8000 pattern=ball \
  ! video/x-raw,format=RGBA,width=48,height=48 ! pngenc ! filesink location=logo.png
printf 'LUT_1D_SIZE 2\\n0 0 0.1\\n1 0.9 0.8\\n' >look.cube
printf 'PF\\n1 1\\n1\\n@\\0\\0\\0@\\0\\0\\0@\\0\\0\\0' >ripples.pfm
"""
RAW_CLIP = (
    "gst-launch-1.0 videotestsrc num-buffers=1 ! video/x-raw,format={format},width=96,height=54"
    " ! {muxer} ! filesink location={format}.clip"
)


class Skip(Exception):
    pass


class Failure(Exception):
    pass


def driver_is_emulated() -> bool | None:
    """None if there is no driver."""
    try:
        return hasattr(ctypes.CDLL("libcuda.so.1"), "cudapipe_emulator_get_count")
    except OSError:
        return None


def split_commands(block: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each command as it is written, and its words."""
    command = ""
    for line in block.splitlines(keepends=True):
        command += line
        try:
            words = shlex.split(command.replace("\\\n", ""), comments=True)
        except ValueError:
            continue
        if not line.endswith("\\\n"):
            yield command, words
            command = ""
    if command:
        yield command, command.split()


def shell(command: str, folder: Path, endless: bool = False) -> str:
    with subprocess.Popen(
        ["/bin/sh", "-ec", ("trap : INT\n" if endless else "") + command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        watchdog = threading.Timer(TIMEOUT_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        output = ""
        for line in process.stdout or ():
            output += line
            if endless and line.startswith("New clock"):
                os.killpg(process.pid, signal.SIGINT)
                endless = False
        watchdog.cancel()

    if missing := re.search(f'no element "({OPTIONAL_ELEMENTS})"', output):
        raise Skip(f"needs the element {missing[1]}")
    if process.returncode != 0 or re.search(r"WARNING|CRITICAL|ERROR", output):
        raise Failure(f"{command}\nexit status {process.returncode}\n{output}")
    return output


def require_opengl(folder: Path) -> None:
    try:
        shell("gst-launch-1.0 gltestsrc num-buffers=1 ! fakesink", folder)
        shell("gst-inspect-1.0 cudapipeupload | grep GLMemory", folder)
    except Failure:
        raise Skip("needs OpenGL, and a build with it") from None


def run_command(command: str, words: list[str], folder: Path) -> None:
    launches = "gst-launch-1.0" in words
    if launches and driver_is_emulated() is None and "cudapipe-emulate" not in words:
        raise Skip("there is no CUDA driver; use cudapipe-emulate")
    if "nvcc" in words and not shutil.which("nvcc"):
        raise Skip("needs nvcc")
    if launches and any(re.fullmatch(r"gl\w+", word) for word in words):
        require_opengl(folder)
    shell(command, folder, endless=launches and not re.search("num-buffers|filesrc|file:", command))


def run_on_raw_clip(command: str, video_format: str, muxer: str, folder: Path) -> None:
    """Of the plugins that --gst-plugin-load lists, the first has the short names."""
    details = shell("gst-inspect-1.0 nvcodec || true; gst-inspect-1.0 cudapipe", folder)
    plugins = ",".join(re.findall(r"^ *Filename +(.*)$", details, re.M))
    shell(RAW_CLIP.format(format=video_format, muxer=muxer), folder)
    command = command.replace("clip.mp4", f"{video_format}.clip").replace(
        "gst-launch-1.0", f"gst-launch-1.0 --gst-plugin-load={shlex.quote(plugins)}"
    )
    run_command(command, shlex.split(command), folder)


def run_property(name: str, value: str, folder: Path) -> None:
    """The size never changes, so this spares the emulator the kernels for other sizes."""
    command = (
        "CUDAPIPE_KERNELS=specialized gst-launch-1.0 videotestsrc num-buffers=3 ! cudapipeupload"
        f" ! cudaprocess {name}={shlex.quote(value)} ! cudapipedownload ! fakesink"
    )
    run_command(command, shlex.split(command), folder)


def run_kernel(name: str, folder: Path) -> None:
    shell(f"cudapipe check {name}", folder)
    if driver_is_emulated():
        # The emulator's compiler accepts more than NVRTC does, so ask that too, if it is here.
        real = "env -u GST_CUDA_NVRTC_LIBNAME -u LD_LIBRARY_PATH cudapipe"
        shell(f"{real} check {name} 2>log || grep 'needs NVRTC' log || ! cat log", folder)
    run_property("kernel", name, folder)


def compare_output(command: str, expected: str, folder: Path) -> None:
    if (output := shell(command, folder)) != expected:
        raise Failure(f"`{command}` now prints:\n{output}")


def skip(reason: str) -> None:
    raise Skip(reason)


def list_checks(item: re.Match[str], folder: Path) -> Iterator[Callable[[], None]]:
    note, language, text = item["note"] or "", item["language"], item["text"]
    if item["chain"]:
        yield partial(run_property, "effects", html.unescape(item["chain"]), folder)
    elif note.startswith("skip, as "):
        yield partial(skip, note.removeprefix("skip, as "))
    elif note == "needs a GPU" and driver_is_emulated() is not False:
        yield partial(skip, note)
    elif note.startswith("output of "):
        yield partial(compare_output, note.removeprefix("output of "), text, folder)
    elif language == "cuda":
        named = re.match(r"// ([\w-]+\.cuh?)\b", text)
        name = named[1] if named else "unnamed.cu"
        (folder / name).write_text(text, encoding="utf-8")
        if name.endswith(".cu") and note != "save only":
            yield partial(run_kernel, name, folder)
    elif language == "sh":
        for command, words in split_commands(text):
            if next((word for word in words if "=" not in word), None) in PROGRAMS:
                yield partial(run_command, command, words, folder)
        if note == "on any machine":
            yield partial(run_on_raw_clip, text, "v210", "qtmux", folder)
            yield partial(run_on_raw_clip, text, "GRAY8", "matroskamux", folder)


def read_prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", read_prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(page: Path) -> str:
    """Gives a TAP line."""
    broken = []
    for link in LINK.finditer(read_prose(page)):
        target = page.parent / link["file"] if link["file"] else page
        if not target.exists() or (link["anchor"] and link["anchor"] not in list_anchors(target)):
            broken.append(link[0][2:-1])
    place = page.relative_to(SOURCE)
    if broken:
        print(f"{place}: these links lead nowhere: {' '.join(broken)}", file=sys.stderr)
    return f"{'not ok' if broken else 'ok'} - the links of {place}"


def run_page(page: Path, folder: Path) -> Iterator[str]:
    """Yields a TAP line for each check."""
    yield check_links(page)
    text = page.read_text(encoding="utf-8")
    for item in ITEM.finditer(text):
        line = text.count("\n", 0, item.start()) + 1
        place = f"{page.relative_to(SOURCE)}:{line}"
        for check in list_checks(item, folder):
            try:
                check()
                yield f"ok - {place}"
            except Skip as reason:
                yield f"ok - {place} # SKIP {reason}"
            except Failure as failure:
                print(f"{place}: {failure}", file=sys.stderr)
                yield f"not ok - {place}"


def prepare_environment(build: Path, scratch: Path) -> None:
    """Stands in for an installation, on a machine with no display."""
    (scratch / "include/cudapipe").mkdir(parents=True)
    for header in ("kernel.cuh", "math.cuh", "results.cuh"):
        shutil.copy(SOURCE / "kernels" / header, scratch / "include/cudapipe")
    programs = [str(build / "tools/command"), str(build / "emulator"), os.environ["PATH"]]
    os.environ.update(
        PATH=os.pathsep.join(programs),
        CPATH=str(scratch / "include"),
        GST_PLUGIN_PATH=str(build / "plugin"),
        GST_PLUGIN_FEATURE_RANK="fakevideosink:MAX",
        LC_ALL="C.UTF-8",
    )


def main(build: Path, pages: list[Path]) -> int:
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        prepare_environment(build, scratch)
        fixtures = scratch / "fixtures"
        fixtures.mkdir()
        try:
            shell(FIXTURES, fixtures)
        except Skip as reason:
            print(f"1..0 # SKIP {reason}")
            return 0
        (fixtures / "examples").symlink_to(SOURCE / "examples")

        for page in pages:
            for result in run_page(page, shutil.copytree(fixtures, scratch / page.stem, True)):
                print(result, flush=True)
                results.append(result)
    print(f"1..{len(results)}")
    return any(result.startswith("not") for result in results)


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[2:]]
    every = [*SOURCE.glob("README.md"), *sorted(SOURCE.glob("docs/*.md"))]
    sys.exit(main(Path(sys.argv[1]).resolve(), chosen or every))
