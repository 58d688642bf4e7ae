# SPDX-License-Identifier: LGPL-2.1-or-later
"""A pipeline to pull frames from and push arrays into, whose errors are exceptions."""

import ctypes
import math
import os
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any, TypeVar

from .bus import BusReader, is_stopped
from .elements import list_all, list_children
from .errors import Error
from .frame import Frame
from .library import GLib, Gst, GstApp
from .waiting import WAKE_SECONDS, Call, interruptibly
from .wrapping import wrap

# An appsink's own default has no limit, so a slow reader would fill the GPU.
_QUEUED_FRAMES = 4
# How often to look for a change that GStreamer does not announce.
_POLL_SECONDS = 0.005
# How long closing waits for a start that Ctrl-C interrupted, which may never finish.
_PATIENCE_SECONDS = 2

_Self = TypeVar("_Self", bound="Pipeline")
_pipelines: "weakref.WeakSet[Pipeline]" = weakref.WeakSet()


def _parse(description: str) -> Gst.Pipeline:
    try:
        parsed = interruptibly(
            Gst.parse_launch_full, description, None, Gst.ParseFlags.FATAL_ERRORS
        )
    except GLib.Error as error:
        raise Error(error.message) from None
    if isinstance(parsed, Gst.Pipeline):
        return parsed
    pipeline = Gst.Pipeline()
    pipeline.add(parsed)
    return pipeline


def _choose(elements: dict[str, Any], name: str | None, kind: str) -> Any:
    if name is None and len(elements) == 1:
        return next(iter(elements.values()))
    if name in elements:
        return elements[name]
    if not elements:
        raise Error(f"The pipeline has no {kind}.")
    raise Error(f"Name one of the pipeline's {kind} elements: {', '.join(sorted(elements))}.")


def _would_block(appsrc: GstApp.AppSrc) -> bool:
    if not appsrc.get_property("block") or appsrc.get_leaky_type() != GstApp.AppLeakyType.NONE:
        return False
    return (
        0 < appsrc.get_max_bytes() <= appsrc.get_current_level_bytes()
        or 0 < appsrc.get_max_buffers() <= appsrc.get_current_level_buffers()
        or 0 < appsrc.get_max_time() <= appsrc.get_current_level_time()
    )


def _stop(pipeline: Gst.Pipeline, starts: list[Call]) -> None:
    def stop() -> None:
        for start in starts:
            while not start.wait(WAKE_SECONDS):
                pass
        pipeline.set_state(Gst.State.NULL)

    if all(start.wait(_PATIENCE_SECONDS) for start in starts):
        interruptibly(stop)
    else:
        Call(stop)


def _disown_all() -> None:
    for pipeline in _pipelines:
        pipeline._disown()


os.register_at_fork(after_in_child=_disown_all)


class Pipeline:
    """A pipeline in the syntax of gst-launch-1.0. It starts when first used, and reads its own bus.

    Iterating gives the frames of its appsink. One thread may push while another iterates. Ctrl-C
    interrupts every wait.
    """

    def __init__(self, description: str) -> None:
        self.gst = _parse(description)
        self._sinks: dict[str, Any] = {}
        self._sources: dict[str, Any] = {}
        self._push_locks: dict[Any, threading.RLock] = {}
        self._adopt(list_children(self.gst))
        self._given_caps: dict[Any, Gst.Caps | None] = {}
        self._pushed_caps: dict[Any, Gst.Caps] = {}
        self._bus = BusReader(self.gst)

        self._start_lock = threading.RLock()
        self._asked_state = Gst.State.NULL
        self._starts: list[Call] = []  # the one under way, if any
        self._sources_ended = False
        self._inherited = False
        self._stop = weakref.finalize(self, _stop, self.gst, self._starts)
        _pipelines.add(self)

    def __getitem__(self, name: str) -> Gst.Element:
        """The element of that name."""
        element = self.gst.get_by_name(name)
        if element is None:
            element = {each.get_name(): each for each in list_all(self.gst)}[name]
        return element

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def start(self) -> None:
        """Starts playing, if it has not yet, or if `gst` has been set to NULL or READY since."""
        self._start(Gst.State.PLAYING)

    def frames(self, sink: str | None = None, *, timeout: float | None = None) -> Iterator[Frame]:
        """Yields the frames of the only appsink, or of the named one, until the stream ends.

        Raises TimeoutError if a frame takes more than `timeout` seconds to come. The pipeline plays
        on, and a new call goes on from there.
        """
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"The timeout must be 0 or more seconds, not {timeout}.")
        appsink = self._find(self._sinks, sink, "appsink")
        self.start()
        while (sample := self._pull(appsink, math.inf if timeout is None else timeout)) is not None:
            yield Frame(sample)

    def push(
        self, array: Any, *, pts: int | None = None, source: str | None = None, regions: Any = None
    ) -> None:
        """Sends a Frame or a CUDA array into the only appsrc, or the named one, with no copy.

        The array must match the appsrc's caps, if it was given any. See `wrap`, also for `regions`.
        """
        appsrc = self._find(self._sources, source, "appsrc")
        self._start(Gst.State.PLAYING, again=False)
        with self._push_locks[appsrc]:
            # Each push replaces the appsrc's caps with its own.
            caps, pushed = appsrc.get_caps(), self._pushed_caps.get(appsrc)
            if caps is None or pushed is None or not caps.is_equal(pushed):
                self._given_caps[appsrc] = caps
            sample = wrap(array, self._given_caps[appsrc], pts=pts, regions=regions)
            if self._wait_for_room(appsrc):
                self._pushed_caps[appsrc] = sample.get_caps()
                if appsrc.push_sample(sample) == Gst.FlowReturn.OK:
                    return
        self._bus.check()
        raise Error("It takes no more frames: the stream has ended.", appsrc.get_name())

    def end(self) -> None:
        """Ends the stream of every appsrc, after the frames that were pushed.

        It does not wait for them: call `wait`, or read the frames, before closing.
        """
        self._start(Gst.State.PLAYING, again=False)
        self._sources_ended = True
        for appsrc in list(self._sources.values()):
            appsrc.end_of_stream()

    def wait(self) -> None:
        """Plays until the stream ends. For a pipeline that has no appsink to read."""
        self.start()
        while not self._bus.ended and self._stop.alive:
            self._bus.sleep()
            self._bus.check()
        self._bus.check()

    def seek(self, position: int) -> None:
        """Goes to that stream time, in nanoseconds, and drops the frames that were on their way."""
        if not 0 <= position < 2**63:
            raise ValueError(f"{position} is not a position in nanoseconds.")
        self._preroll()
        flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
        moved = interruptibly(self.gst.seek_simple, Gst.Format.TIME, flags, int(position))
        self._bus.check()
        if not moved:
            raise Error("The stream cannot seek.")
        self._sources_ended = False

    @property
    def duration(self) -> int | None:
        """The stream's length in nanoseconds, or None if it is not known, as for a live one."""
        self._preroll()
        known, duration = interruptibly(self.gst.query_duration, Gst.Format.TIME)
        return int(duration) if known and duration >= 0 else None

    def close(self) -> None:
        """Stops the pipeline. Its frames stay valid."""
        with self._start_lock:
            self._stop()

    def _adopt(self, elements: list[Any]) -> None:
        for element in elements:
            if isinstance(element, GstApp.AppSink) and element not in self._sinks.values():
                element.set_max_buffers(element.get_max_buffers() or _QUEUED_FRAMES)
                self._sinks[element.get_name()] = element
            elif isinstance(element, GstApp.AppSrc) and element not in self._push_locks:
                element.set_property("format", Gst.Format.TIME)
                self._push_locks[element] = threading.RLock()
                self._sources[element.get_name()] = element

    def _find(self, known: dict[str, Any], name: str | None, kind: str) -> Any:
        self._check_process()
        if not known or (name is not None and name not in known):
            self._adopt(list_all(self.gst))
        return _choose(known, name, kind)

    def _check_process(self) -> None:
        if self._inherited:
            raise Error("The pipeline was made before a fork, so it belongs to the parent process.")

    def _start(self, state: Gst.State, *, again: bool = True) -> None:
        """Without `again`, one that was stopped in mid-stream stays so, for its feeder to see."""
        self._check_process()
        with self._start_lock:
            if not self._stop.alive:
                raise Error("The pipeline is closed.")
            self._finish_starting()
            if is_stopped(self.gst) and (again or self._bus.was_over):
                self._asked_state = Gst.State.NULL
                self._sources_ended = False
                self._bus.forget()
            if self._asked_state < state and (state == Gst.State.PLAYING or is_stopped(self.gst)):
                if not self._sinks:
                    self._adopt(list_all(self.gst))
                self._starts.append(Call(self.gst.set_state, state))
                self._asked_state = state
                self._finish_starting()
        self._bus.check()

    def _finish_starting(self) -> None:
        if not self._starts:
            return
        while not self._starts[0].wait(WAKE_SECONDS):
            pass
        if self._starts.pop().result() == Gst.StateChangeReturn.FAILURE:
            try:
                self._bus.check()
                raise Error("The pipeline cannot start, and no element says why.")
            finally:
                # The next use tries again, perhaps with another file.
                self._asked_state = Gst.State.NULL
                interruptibly(self.gst.set_state, Gst.State.NULL)

    def _preroll(self) -> None:
        """Waits for the first frame, by when the stream's length and its index are known."""
        self._start(Gst.State.PAUSED)
        # The first frame of an appsrc may be waiting for this very caller.
        while not self._sources and self._stop.alive:
            change = self.gst.get_state(int(WAKE_SECONDS * Gst.SECOND))[0]
            self._bus.check()
            if change != Gst.StateChangeReturn.ASYNC:
                return

    def _pull(self, appsink: GstApp.AppSink, timeout: float) -> Gst.Sample | None:
        """The next sample, or None at the end."""
        deadline = time.monotonic() + timeout
        while True:
            self._check_process()
            seconds = min(max(deadline - time.monotonic(), 0), WAKE_SECONDS)
            sample = appsink.try_pull_sample(int(seconds * Gst.SECOND))
            # An element posts its error before the end of the stream arrives here.
            ended = sample is None and self._has_ended(appsink)
            self._bus.check()
            if sample is not None or ended:
                return sample
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{appsink.get_name()}: no frame came in {timeout} s.")
            if appsink.is_eos():
                time.sleep(_POLL_SECONDS)

    def _has_ended(self, appsink: GstApp.AppSink) -> bool:
        """`is_eos` is also true of an appsink that has yet to start, as playbin's has at first."""
        started = appsink.get_static_pad("sink").get_sticky_event(Gst.EventType.STREAM_START, 0)
        settled = started is not None or self._bus.ended or is_stopped(self.gst)
        return settled and bool(appsink.is_eos())

    def _wait_for_room(self, appsrc: GstApp.AppSrc) -> bool:
        """False if none will come. A push that slept in appsrc could not be interrupted."""
        if not _would_block(appsrc):
            return True
        emptied = threading.Event()
        handler = appsrc.connect("need-data", lambda *unused: emptied.set())
        try:
            while _would_block(appsrc):
                self._bus.check()
                if self._sources_ended or self._bus.ended or is_stopped(self.gst):
                    return False
                emptied.wait(_POLL_SECONDS)
                emptied.clear()
            return True
        finally:
            appsrc.disconnect(handler)

    def _disown(self) -> None:
        """In a forked child, which lacks the pipeline's threads and so cannot stop or free it."""
        self._stop.detach()
        self._inherited = True
        self._start_lock = threading.RLock()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
