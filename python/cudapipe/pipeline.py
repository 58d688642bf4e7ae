# SPDX-License-Identifier: LGPL-2.1-or-later
"""A pipeline to pull frames from and push arrays into, whose errors are exceptions."""

import contextlib
import select
import threading
import warnings
import weakref
from collections.abc import Iterator
from typing import Any, TypeVar

from .errors import Error
from .frame import Frame
from .library import Cudapipe, GLib, Gst, GstApp
from .wrapping import wrap

# A wait wakes this often, to notice an error on the bus or Ctrl-C.
_WAKE_INTERVAL = 100 * Gst.MSECOND
# An appsink's own default has no limit, so a slow reader would fill the GPU.
_QUEUED_FRAMES = 4
_WATCHED = Gst.MessageType.WARNING | Gst.MessageType.EOS

_Self = TypeVar("_Self", bound="Pipeline")


def _supply_primary_context(bus: Gst.Bus, message: Gst.Message) -> None:
    """A stock element would make a private context, whose streams PyTorch cannot wait for."""
    element = message.src
    ours = element.find_property("cuda-device-uuid") is not None
    if ours or message.parse_context_type()[1] != "gst.cuda.context":
        return
    device = (
        element.get_property("cuda-device-id") if element.find_property("cuda-device-id") else 0
    )
    # Left without a context, the element reports the cause itself.
    with contextlib.suppress(GLib.Error):
        Cudapipe.Context.get_for_device(max(device, 0)).give_to(element)


def _note_the_end(
    bus: Gst.Bus, message: Gst.Message, failures: list[tuple[str, str, str]], sources: list[Any]
) -> None:
    """On the thread that posts an error or EOS, since appsrc would leave a blocked push asleep."""
    if message.type == Gst.MessageType.ERROR:
        error, debug = message.parse_error()
        # GStreamer's own message is often "Internal data stream error", with the cause below.
        cause = (debug or "").partition("\n")[2]
        failures.append((f"{error.message} {cause}".strip(), message.src.get_name(), debug))
    for source in sources:
        source.end_of_stream()


def _parse(description: str) -> Gst.Pipeline:
    try:
        parsed = Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
    except GLib.Error as error:
        raise Error(error.message) from None
    if isinstance(parsed, Gst.Pipeline):
        return parsed
    pipeline = Gst.Pipeline()
    pipeline.add(parsed)
    return pipeline


def _find_all(pipeline: Gst.Pipeline, kind: Any) -> dict[str, Any]:
    elements: list[Gst.Element] = []
    pipeline.iterate_recurse().foreach(elements.append)
    return {element.get_name(): element for element in elements if isinstance(element, kind)}


def _choose(elements: dict[str, Any], name: str | None, kind: str) -> Any:
    if name is None and len(elements) == 1:
        return next(iter(elements.values()))
    if name in elements:
        return elements[name]
    if not elements:
        raise Error(f"The pipeline has no {kind}.")
    raise Error(f"Name one of the pipeline's {kind} elements: {', '.join(sorted(elements))}.")


def _stop(pipeline: Gst.Pipeline) -> None:
    pipeline.set_state(Gst.State.NULL)
    Cudapipe.wait_for_cleanup()


class Pipeline:
    """A pipeline in the syntax of gst-launch-1.0. It starts when first used, and reads its own bus.

    Iterating gives the frames of its appsink. One thread may push while another iterates.
    """

    def __init__(self, description: str) -> None:
        self.gst = _parse(description)
        self._sinks = _find_all(self.gst, GstApp.AppSink)
        self._sources = _find_all(self.gst, GstApp.AppSrc)
        for sink in self._sinks.values():
            sink.set_max_buffers(sink.get_max_buffers() or _QUEUED_FRAMES)
        for source in self._sources.values():
            source.set_property("format", Gst.Format.TIME)
        self._given_caps: dict[Any, Gst.Caps | None] = {}
        self._pushed_caps: dict[Any, Gst.Caps] = {}

        self._bus = self.gst.get_bus()
        self._bus.enable_sync_message_emission()
        self._bus.connect("sync-message::need-context", _supply_primary_context)
        self._failures: list[tuple[str, str, str]] = []
        for signal in ("sync-message::error", "sync-message::eos"):
            self._bus.connect(signal, _note_the_end, self._failures, list(self._sources.values()))
        self._bus_lock = threading.Lock()
        self._ended = False

        self._start_lock = threading.Lock()
        self._started = False
        self._stop = weakref.finalize(self, _stop, self.gst)

    def __getitem__(self, name: str) -> Gst.Element:
        """The element of that name."""
        element = self.gst.get_by_name(name)
        if element is None:
            raise KeyError(name)
        return element

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def start(self) -> None:
        """Starts playing, if it has not yet."""
        with self._start_lock:
            if not self._stop.alive:
                raise Error("The pipeline is closed.")
            if not self._started:
                self._started = True
                if self.gst.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE:
                    self._check_bus()
                    raise Error("The pipeline cannot start, and no element says why.")
        self._check_bus()

    def frames(self, sink: str | None = None) -> Iterator[Frame]:
        """Yields the frames of the only appsink, or of the named one, until the stream ends."""
        appsink = _choose(self._sinks, sink, "appsink")
        self.start()
        while True:
            sample = appsink.try_pull_sample(_WAKE_INTERVAL)
            # An element posts its error before the end of the stream arrives here.
            ended = sample is None and appsink.is_eos()
            self._check_bus()
            if ended:
                return
            if sample is not None:
                yield Frame(sample)

    def push(self, array: Any, *, pts: int | None = None, source: str | None = None) -> None:
        """Sends a Frame or a CUDA array into the only appsrc, or the named one, with no copy.

        The array must match the appsrc's caps, if it was given any. See `wrap`.
        """
        appsrc = _choose(self._sources, source, "appsrc")
        self.start()
        # Each push replaces the appsrc's caps with its own.
        caps, pushed = appsrc.get_caps(), self._pushed_caps.get(appsrc)
        if caps is None or pushed is None or not caps.is_equal(pushed):
            self._given_caps[appsrc] = caps
        sample = wrap(array, self._given_caps[appsrc], pts=pts)
        self._pushed_caps[appsrc] = sample.get_caps()
        if appsrc.push_sample(sample) != Gst.FlowReturn.OK:
            self._check_bus()
            raise Error("It takes no more frames: the stream has ended.", appsrc.get_name())

    def end(self) -> None:
        """Ends the stream of every appsrc, after the frames that were pushed.

        It does not wait for them: call `wait`, or read the frames, before closing.
        """
        self.start()
        for appsrc in self._sources.values():
            appsrc.end_of_stream()

    def wait(self) -> None:
        """Plays until the stream ends. For a pipeline that has no appsink to read."""
        self.start()
        messages = select.poll()
        messages.register(self._bus.get_pollfd().fd, select.POLLIN)
        while not self._ended and self._stop.alive:
            messages.poll(_WAKE_INTERVAL / Gst.MSECOND)
            self._check_bus()

    def close(self) -> None:
        """Stops the pipeline. Its frames stay valid."""
        with self._start_lock:
            self._stop()

    def _check_bus(self) -> None:
        with self._bus_lock:
            while message := self._bus.pop_filtered(_WATCHED):
                if message.type == Gst.MessageType.EOS:
                    self._ended = True
                else:
                    text = f"{message.src.get_name()}: {message.parse_warning()[0].message}"
                    warnings.warn(text, RuntimeWarning, stacklevel=3)
        if self._failures:
            raise Error(*self._failures[0])
