# SPDX-License-Identifier: LGPL-2.1-or-later
"""Live H.264 cameras for many_cameras.py. They write to named pipes from a process of their own,
so that they need no server, and their CPU time is not counted."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

FRAME_RATE = 25
# The cameras that misbehave once the trouble has begun. All after them stay steady.
FREEZES, RECONNECTS, RESIZES, FIRST_STEADY = range(4)
DELIMITER = b"\0\0\0\1\x09\xf0"
KEY_FRAME_START = b"\0\0\0\1\x67"
START_BYTES = len(KEY_FRAME_START)
# filesrc passes nothing on until it has read a whole block.
BLOCK_BYTES = 4096


def pad(frame: bytes, following: bytes) -> bytes:
    """A parser knows that a frame has ended once it has seen a delimiter and the start of what
    follows. So those are sent with the frame, which has had its own start sent already."""
    body, start = frame[START_BYTES:] + DELIMITER, following[:START_BYTES]
    return body + bytes(-(len(body) + len(start)) % BLOCK_BYTES) + start


def read_clip(path: Path) -> list[bytes]:
    frames = re.split(b"\0\0\0\1\x09.", path.read_bytes(), flags=re.DOTALL)[1:]
    if len(frames) != FRAME_RATE or not frames[0].startswith(KEY_FRAME_START):
        raise ValueError(f"{path} must be {FRAME_RATE} frames of raw H.264, with delimiters.")
    return list(map(pad, frames, [*frames[1:], KEY_FRAME_START]))


def send(pipe: int, data: bytes) -> None:
    """filesrc opens and closes a pipe once before it reads, and hanging up then would end it."""
    while data:
        try:
            data = data[os.write(pipe, data) :]
        except BrokenPipeError:
            time.sleep(0.01)


def play(
    number: int, pipe: int, start: float, clips: list[list[bytes]], trouble: threading.Event
) -> None:
    """Returns when the camera hangs up. Each second starts with a key frame."""
    send(pipe, pad(b"", KEY_FRAME_START))
    for second in itertools.count():
        is_troubled = trouble.is_set()
        if is_troubled and number == RECONNECTS and second > 0:
            return
        if is_troubled and number == FREEZES and second % 2:
            continue
        clip = clips[second % 2 if is_troubled and number == RESIZES else 0]
        for index, frame in enumerate(clip):
            time.sleep(max(start + second + index / FRAME_RATE - time.monotonic(), 0))
            send(pipe, frame)


def serve(
    number: int, path: str, phase: float, clips: list[list[bytes]], trouble: threading.Event
) -> None:
    while True:
        pipe = os.open(path, os.O_WRONLY)
        # The cameras are spread evenly over the interval between two frames.
        start = time.monotonic()
        start += (phase / FRAME_RATE - start) % (1 / FRAME_RATE)
        os.write(sys.stdout.fileno(), f"{number} {start}\n".encode())
        play(number, pipe, start, clips, trouble)
        os.close(pipe)
        # The reader must see the end before the pipe is opened again.
        time.sleep(0.2)


class Feeds:
    def __init__(self, process: "subprocess.Popen[str]", paths: list[Path]) -> None:
        self.paths = paths
        self._process = process

    def begin_trouble(self) -> None:
        print(file=self._process.stdin, flush=True)

    def stop(self) -> dict[int, float]:
        """When each camera's last connection began, by time.monotonic."""
        lines = self._process.communicate()[0].splitlines()
        return {int(number): float(start) for number, start in map(str.split, lines)}


@contextlib.contextmanager
def start_feeds(count: int, clip: Path, other_clip: Path) -> Iterator[Feeds]:
    # A bad clip must fail here, or the pipes' readers would wait for ever.
    read_clip(clip), read_clip(other_clip)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"camera{number}.h264" for number in range(count)]
        for path in paths:
            os.mkfifo(path)
        command = [sys.executable, __file__, *map(str, [clip, other_clip, *paths])]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            yield Feeds(process, paths)


def main() -> None:
    """The first line on the standard input begins the trouble, and its end ends the process."""
    clips, paths = [read_clip(Path(name)) for name in sys.argv[1:3]], sys.argv[3:]
    trouble = threading.Event()
    for number, path in enumerate(paths):
        arguments = number, path, number / len(paths), clips, trouble
        threading.Thread(target=serve, args=arguments, daemon=True).start()
    for _ in sys.stdin:
        trouble.set()


if __name__ == "__main__":
    main()
