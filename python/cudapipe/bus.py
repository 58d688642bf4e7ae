# SPDX-License-Identifier: LGPL-2.1-or-later
"""Follows a pipeline's bus, to know whether the present stream has failed or ended.

Both are noted on the thread that posts them, and forgotten when the pipeline is stopped. A flushing
seek takes the end back. So they stay true whoever stops or seeks the `Gst.Pipeline`.
"""

import contextlib
import select
import warnings
from typing import Any

from .elements import list_children
from .errors import Error
from .library import Cudapipe, GLib, Gst, GstApp
from .waiting import WAKE_SECONDS


def is_stopped(pipeline: Gst.Element) -> bool:
    """Whether it is in NULL or READY, or on its way there."""
    return bool(pipeline.target_state <= Gst.State.READY)


def _top_of(element: Gst.Object) -> Gst.Object:
    while (parent := element.get_parent()) is not None:
        element = parent
    return element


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


class _Outcome:
    """The bus's handlers hold this, so it holds neither the bus nor the pipeline."""

    def __init__(self) -> None:
        self.failures: list[tuple[str, str, str]] = []
        self.ended = False
        self.was_over = False
        self._probes: list[tuple[Gst.Pad, int]] = []

    def note_error(self, bus: Gst.Bus, message: Gst.Message) -> None:
        error, debug = message.parse_error()
        # GStreamer's own message is often "Internal data stream error", with the cause below.
        cause = (debug or "").partition("\n")[2]
        self.failures.append((f"{error.message} {cause}".strip(), message.src.get_name(), debug))
        self._end_sources(list_children(_top_of(message.src)))

    def note_end(self, bus: Gst.Bus, message: Gst.Message) -> None:
        elements = list_children(message.src)
        # A seek posts nothing on the bus, but its flush reaches the sinks.
        for element in elements:
            if element.flags & Gst.ElementFlags.SINK:
                element.foreach_sink_pad(self._watch_for_flush)
        self.ended = True
        self._end_sources(elements)

    def note_state(self, bus: Gst.Bus, message: Gst.Message) -> None:
        if self.failures or self.ended:
            top = _top_of(message.src)
            restarted = message.src is top and message.parse_state_changed()[0] == Gst.State.NULL
            if restarted or is_stopped(top):
                self.forget(was_over=not restarted)

    def forget(self, *, was_over: bool) -> None:
        self.was_over = was_over
        self.failures.clear()
        self._forget_end()

    def _forget_end(self) -> None:
        self.ended = False
        with contextlib.suppress(IndexError):
            while True:
                Gst.Pad.remove_probe(*self._probes.pop())

    def _watch_for_flush(self, element: Gst.Element, pad: Gst.Pad) -> bool:
        self._probes.append((pad, pad.add_probe(Gst.PadProbeType.EVENT_FLUSH, self._note_flush)))
        return True

    def _note_flush(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        if info.get_event().type == Gst.EventType.FLUSH_STOP:
            self._forget_end()
        return Gst.PadProbeReturn.OK

    @staticmethod
    def _end_sources(elements: list[Any]) -> None:
        """An appsrc would go on queueing. One that has not started would keep the end for later."""
        for element in elements:
            if isinstance(element, GstApp.AppSrc) and element.get_static_pad("src").is_active():
                element.end_of_stream()


class BusReader:
    """The only reader of a pipeline's bus. Any thread may use it."""

    def __init__(self, pipeline: Gst.Pipeline) -> None:
        self._outcome = _Outcome()
        self._bus = pipeline.get_bus()
        self._bus.enable_sync_message_emission()
        self._bus.connect("sync-message::need-context", _supply_primary_context)
        self._bus.connect("sync-message::error", self._outcome.note_error)
        self._bus.connect("sync-message::eos", self._outcome.note_end)
        self._bus.connect("sync-message::state-changed", self._outcome.note_state)

    @property
    def ended(self) -> bool:
        return self._outcome.ended

    @property
    def was_over(self) -> bool:
        """Whether the last stream had failed or ended by the time that it was stopped."""
        return self._outcome.was_over or self._outcome.ended or bool(self._outcome.failures)

    def forget(self) -> None:
        """For a pipeline that is about to start again."""
        self._outcome.forget(was_over=False)

    def check(self) -> None:
        """Empties the bus, passes its warnings on, and raises the stream's first error."""
        while message := self._bus.pop_filtered(Gst.MessageType.WARNING):
            text = f"{message.src.get_name()}: {message.parse_warning()[0].message}"
            warnings.warn(text, RuntimeWarning, stacklevel=3)
        for failure in self._outcome.failures[:1]:
            raise Error(*failure)

    def sleep(self) -> None:
        """Returns when there is a message, or after a short while."""
        messages = select.poll()
        messages.register(self._bus.get_pollfd().fd, select.POLLIN)
        messages.poll(WAKE_SECONDS * 1000)
