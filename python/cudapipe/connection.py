# SPDX-License-Identifier: LGPL-2.1-or-later
"""One attempt to play a source: a pipeline of its own that decodes into a pad of cudabatch.

With its own state and bus, it can fail, hang or be replaced without touching any other.
"""

import re

from .address import Address
from .library import Cudapipe, GObject, Gst

# GstAutoplugSelectResult, which has no typelib.
_TRY, _SKIP = 0, 2
_RTSP_LATENCY_MS = 200
_VIDEO_DECODERS = Gst.ELEMENT_FACTORY_TYPE_DECODER | Gst.ELEMENT_FACTORY_TYPE_MEDIA_VIDEO


def gpu_of_decoder(factory: Gst.ElementFactory) -> int | None:
    """The GPU that it decodes on, or None if it is not one of NVIDIA's."""
    if factory.get_plugin_name() != "nvcodec":
        return None
    numbered = re.search(r"device(\d+)", factory.get_name())
    return int(numbered[1]) if numbered else 0


def _is_video_decoder(factory: Gst.ElementFactory) -> bool:
    kinds = factory.get_metadata("klass").split("/")
    return "Decoder" in kinds and ("Video" in kinds or "Image" in kinds)


def _make(factory: str, **properties: object) -> Gst.Element:
    element = Gst.ElementFactory.make(factory)
    if element is None:
        raise LookupError(f"GStreamer lacks the element {factory}.")
    for name, value in properties.items():
        element.set_property(name.replace("_", "-"), value)
    return element


def _is_video_stream(source: Gst.Element, number: int, caps: Gst.Caps) -> bool:
    return bool(caps.get_structure(0).get_string("media") == "video")


def _set_up(decodebin: Gst.Element, source: Gst.Element, address: Address) -> None:
    if address.credentials and source.find_property("user-pw"):
        source.set_property("user-id", address.credentials[0])
        source.set_property("user-pw", address.credentials[1])
    if GObject.signal_lookup("select-stream", source.__gtype__):
        # Over UDP, a busy machine loses packets, and each loss spoils frames up to a key frame.
        if address.uri.lower().startswith("rtsp:"):
            Gst.util_set_object_arg(source, "protocols", "tcp")
        source.set_property("latency", _RTSP_LATENCY_MS)
        source.connect("select-stream", _is_video_stream)


def _link_first(decodebin: Gst.Element, pad: Gst.Pad, sink: Gst.Pad) -> None:
    if not sink.is_linked():
        pad.link_full(sink, Gst.PadLinkCheck.NOTHING)


class Progress:
    """What the pipeline's threads have seen. Its handlers hold this, so it holds no element."""

    def __init__(self, device: int | None) -> None:
        self._device = device  # to decode on, if it can; None for software
        self.decoder: str | None = None
        self.chose_gpu = False
        self.has_frame = False
        self.is_multipart = False

    def choose(
        self, decodebin: Gst.Element, pad: Gst.Pad, caps: Gst.Caps, factory: Gst.ElementFactory
    ) -> int:
        self.is_multipart |= factory.get_name() == "multipartdemux"
        if not _is_video_decoder(factory):
            return _TRY
        decoders = Gst.ElementFactory.list_get_elements(_VIDEO_DECODERS, Gst.Rank.MARGINAL)
        self.chose_gpu = self._device is not None and any(
            gpu_of_decoder(each) == self._device and each.can_sink_any_caps(caps)
            for each in decoders
        )
        if gpu_of_decoder(factory) != (self._device if self.chose_gpu else None):
            return _SKIP
        self.decoder = factory.get_name()
        return _TRY

    @property
    def may_need_software(self) -> bool:
        """The GPU's decoder may lack the profile or the size, or be out of memory."""
        return self.chose_gpu and not self.has_frame

    def note_frame(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.has_frame = True
        return Gst.PadProbeReturn.REMOVE


class Connection:
    def __init__(
        self, address: Address, context: Cudapipe.Context, pad: Gst.Pad, *, on_gpu: bool
    ) -> None:
        self.progress = Progress(context.get_device_id() if on_gpu else None)
        self._pipeline = Gst.Pipeline()
        self.bus = self._pipeline.get_bus()
        self._pad = pad
        video = Gst.Caps.from_string("video/x-raw(ANY)")
        decode = _make("uridecodebin", uri=address.uri, caps=video, expose_all_streams=False)
        self._decode = decode
        upload = _make("cudapipeupload")
        # It passes a frame on untouched unless that must be turned upright or deinterlaced.
        self._upright = _make("cudaprocess")
        Gst.util_set_object_arg(self._upright, "video-direction", "auto")
        for element in (decode, upload, self._upright):
            self._pipeline.add(element)
        upload.link(self._upright)
        self._output = self._upright.get_static_pad("src")
        self._output.link_full(pad, Gst.PadLinkCheck.NOTHING)
        context.give_to(self._pipeline)

        self._input = upload.get_static_pad("sink")
        self._input.add_probe(Gst.PadProbeType.BUFFER, self.progress.note_frame)
        decode.connect("source-setup", _set_up, address)
        decode.connect("autoplug-select", self.progress.choose)
        decode.connect("pad-added", _link_first, self._input)

    def start(self) -> bool:
        return bool(self._pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE)

    @property
    def has_ended(self) -> bool:
        return self._output.get_sticky_event(Gst.EventType.EOS, 0) is not None

    @property
    def is_http_camera(self) -> bool:
        """Whether it is a multipart stream of no stated length, which is how cameras send MJPEG."""
        if not self.progress.is_multipart:
            return False
        source = self._decode.get_property("source")
        known, size = source.query_duration(Gst.Format.BYTES)
        return bool(source.get_uri().lower().startswith("http") and not (known and size > 0))

    def query_duration(self) -> int | None:
        known, duration = self._input.peer_query_duration(Gst.Format.TIME)
        return int(duration) if known and duration > 0 else None

    def query_position(self) -> int | None:
        known, position = self._input.peer_query_position(Gst.Format.TIME)
        return int(position) if known and position >= 0 else None

    def close(self) -> None:
        """A file's last frame may first have to find room in its queue."""
        self._pipeline.set_state(Gst.State.NULL)
        self._output.unlink(self._pad)
