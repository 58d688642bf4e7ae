# SPDX-License-Identifier: LGPL-2.1-or-later
"""The thread that looks after one source: it connects, watches, reports and connects again."""

import random
import re
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from .address import Address
from .connection import Connection
from .errors import SourceError
from .library import Cudapipe, Gst
from .waiting import WAKE_SECONDS

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10.0
# A connection that lasts this long was a good one, and the pauses start again from the shortest.
_STEADY_SECONDS = 10.0
# A file's sound may outlast its video a little.
_SHORTFALL, _SHORTFALL_SHARE = Gst.SECOND, 0.1
_MOST_WARNINGS = 10
# In characters. An element may quote caps with kilobytes of headers.
_LONGEST_CAUSE = 600
# The first frame may wait this long for its kernels, on top of the timeout.
_COMPILE_SECONDS = 120


class SourceStats(NamedTuple):
    """How one source is doing."""

    uri: str
    state: str  # "connecting", "playing", "waiting" to connect again, "ended" or "failed"
    frames: int
    dropped: int
    reconnects: int
    decoder: str | None
    error: str | None


class Policy(NamedTuple):
    timeout: float
    retries: int | None
    report: Callable[[SourceError], None]


def _describe(message: Gst.Message) -> str:
    is_error = message.type == Gst.MessageType.ERROR
    error, debug = message.parse_error() if is_error else message.parse_warning()
    # GStreamer's own message is often "Internal data stream error", with the cause below.
    cause = (debug or "").partition("\n")[2]
    # decodebin blames a missing plugin for the streams that it was told to leave alone.
    lacks_plugin = error.matches(Gst.CoreError.quark(), Gst.CoreError.MISSING_PLUGIN)
    if lacks_plugin and set(re.findall(r"\((\w+)/[\w.+-]+[,)]", cause)) == {"audio"}:
        return "It has sound, but no video."
    return " ".join(f"{error.message} {cause}".split())


def _describe_end(connection: Connection) -> str | None:
    """Most demuxers say nothing when a file is cut short."""
    duration, position = connection.query_duration(), connection.query_position()
    if not connection.progress.has_frame:
        return "It has no frames."
    if duration and position and duration - position > max(_SHORTFALL, _SHORTFALL_SHARE * duration):
        return (
            f"Its video ends after {position / Gst.SECOND:.1f} s of {duration / Gst.SECOND:.1f} s,"
            " so it may be truncated."
        )
    return None


class Source:
    def __init__(
        self, id: int, address: Address, context: Cudapipe.Context, pad: Gst.Pad, policy: Policy
    ) -> None:
        self.pad = pad
        self.stopping = threading.Event()
        # Thread.is_alive takes a running thread for dead once Ctrl-C has interrupted that call.
        self.is_running = True
        self._id = id
        self._address = address
        self._context = context
        self._policy = policy
        self._state = "connecting"
        self._delivered = 0
        self._last_batch = -1
        self._is_http_camera = False
        self._reconnects = 0
        self._decoder: str | None = None
        self._error: str | None = None
        self.thread = threading.Thread(target=self._run, name=f"cudapipe-source{id}", daemon=True)
        self.thread.start()

    @property
    def stats(self) -> SourceStats:
        counts = self.pad.get_property("stats")
        dropped = counts.get_uint64("dropped")[1] + counts.get_uint64("refused")[1]
        return SourceStats(
            self._address.shown,
            self._state,
            self._delivered,
            dropped,
            self._reconnects,
            self._decoder,
            self._error,
        )

    @property
    def is_drained(self) -> bool:
        """Whether it has ended, and its last frame has been delivered."""
        if self.is_running:
            return False
        counts = self.pad.get_property("stats")
        return bool(
            counts.get_uint64("frames")[1] == self._delivered + counts.get_uint64("dropped")[1]
        )

    def count_delivered(self, batch_number: int, rows: int) -> None:
        """Counts its rows in a batch once, even if Ctrl-C makes the reader handle that again."""
        if batch_number != self._last_batch:
            self._delivered, self._last_batch = self._delivered + rows, batch_number

    def _report(self, cause: str) -> None:
        if not self.stopping.is_set():
            self._error = self._address.redact(cause)[:_LONGEST_CAUSE]
            self._policy.report(SourceError(self._id, self._address.shown, self._error))

    def _warn_once(self, cause: str, told: set[str]) -> None:
        if len(told) < _MOST_WARNINGS and cause not in told:
            told.add(cause)
            self._report(cause)

    def _run(self) -> None:
        try:
            self._state = self._play()
        except Exception as error:
            self._report(str(error))
            self._state = "failed"
        finally:
            self.is_running = False

    def _is_live(self) -> bool:
        says_so = self.pad.get_property("stats").get_boolean("live")[1]
        return self._address.is_live or self._is_http_camera or says_so

    def _is_held_up(self) -> bool:
        """The pad decides, since a live protocol's element, such as RTMP's, may not be live."""
        counts = self.pad.get_property("stats")
        return counts.get_uint("queued")[1] > 0 and not counts.get_boolean("live")[1]

    def _play(self) -> str:
        """Gives the state that it ends in."""
        failures = in_a_row = 0
        while not self.stopping.is_set():
            start, count = time.monotonic(), self._count_frames()
            cause = self._connect()
            if cause is None and (not self._is_live() or self._policy.retries == 0):
                break
            self._report(cause or "The stream has ended.")
            had_frames = self._count_frames() > count
            in_a_row = 1 if had_frames else in_a_row + 1
            retries = self._policy.retries if self._is_live() else 0
            if retries is not None and in_a_row > retries:
                return "failed"

            self._state = "waiting"
            was_steady = had_frames and time.monotonic() - start > _STEADY_SECONDS
            failures = 0 if was_steady else min(failures + 1, 10)
            pause = min(_FIRST_PAUSE_SECONDS * 2**failures, _LONGEST_PAUSE_SECONDS)
            # Cameras that failed together do not all come back at one moment.
            self.stopping.wait(pause * random.uniform(0.5, 1))
            self._state = "connecting"
            self._reconnects += 1
        return "ended"

    def _connect(self, *, on_gpu: bool = True) -> str | None:
        """Plays until the end, and gives None, or until trouble, and gives its cause."""
        connection = Connection(self._address, self._context, self.pad, on_gpu=on_gpu)
        try:
            cause = self._watch(connection)
        except TimeoutError as silence:
            return str(silence)
        finally:
            self._is_http_camera |= connection.is_http_camera
            connection.close()
        if cause and connection.progress.may_need_software:
            return self._connect(on_gpu=False)
        return cause

    def _count_frames(self) -> int:
        counts = self.pad.get_property("stats")
        return int(counts.get_uint64("frames")[1] + counts.get_uint64("refused")[1])

    def _watch(self, connection: Connection) -> str | None:
        troubles = Gst.MessageType.ERROR | Gst.MessageType.WARNING
        first = count = self._count_frames()
        warnings: set[str] = set()
        started = connection.start()
        last_life = time.monotonic()

        while not self.stopping.is_set():
            # An element posts its error before the end of the stream goes by.
            ended = connection.has_ended
            wait = 0 if ended or not started else int(WAKE_SECONDS * Gst.SECOND)
            message = connection.bus.timed_pop_filtered(wait, troubles)
            self._decoder = connection.progress.decoder
            if message and message.type == Gst.MessageType.ERROR:
                return _describe(message)
            if message and not connection.progress.may_need_software:
                self._warn_once(_describe(message), warnings)
            if not message and not started:
                return "It cannot start, and no element says why."
            if not message and ended:
                return _describe_end(connection)

            before, count = count, self._count_frames()
            is_compiling = connection.progress.has_frame and count == first
            if count > first:
                self._state = "playing"
            if count > before or self._is_held_up():
                last_life = time.monotonic()
            elif (
                time.monotonic() - last_life
                > self._policy.timeout + is_compiling * _COMPILE_SECONDS
            ):
                raise TimeoutError(f"No frame has come for {self._policy.timeout:g} s.")
        return None
