# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sources, on files that the tests write and on cameras that they start on loopback."""

import base64
import contextlib
import http.server
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
import wave
from pathlib import Path

from arrays import Consumed, enter_primary_context
from tap import SkipTest, gi, main, raises, require_element, run_python

import cudapipe
import cudapipe.connection
from cudapipe.address import Address
from cudapipe.connection import Progress
from cudapipe.library import Gst

os.environ["CUDAPIPE_KERNELS"] = "general"
enter_primary_context()
folder = tempfile.TemporaryDirectory()
TENSOR = {"size": (8, 8), "dtype": "uint8", "layout": "NHWC"}
COLORS = {(1, 0, 0): "red", (0, 1, 0): "green", (0, 0, 1): "blue", (0, 0, 0): "black"}


def clip(name, color, frames, width=32, mux="matroskamux"):
    path = Path(folder.name) / name
    with cudapipe.Pipeline(
        f"videotestsrc pattern={color} num-buffers={frames}"
        f" ! video/x-raw,format=I420,width={width},height=32,framerate=10/1"
        f" ! jpegenc ! {mux} ! filesink name=file"
    ) as writer:
        writer["file"].set_property("location", str(path))
        writer.wait()
    return path


def colors_of(batch):
    """The colour in the middle of each row."""
    data = Consumed(batch).tobytes()
    middles = (data[192 * row + 108 :][:3] for row in range(len(data) // 192))
    return [COLORS[tuple(round(value / 255) for value in middle)] for middle in middles]


def test_files_lose_no_frame_and_iteration_ends():
    paths = [clip("a ! b=c #1.mkv", "red", 9), clip("wide.mkv", "green", 4, 64).as_uri()]
    times = {0: [], 1: [], 2: []}
    with cudapipe.Sources(paths, batch_size=3, errors="raise", **TENSOR) as sources:
        for batch in sources:
            expected = [["red", "green", "blue"][id] for id in batch.sources]
            assert colors_of(batch) == expected + ["black"] * (3 - len(batch))
            for id, frame, box in zip(batch.sources, batch.frames, batch.letterboxes, strict=True):
                times[id].append(frame.stream_time // 100_000_000)
                assert frame.width == (64 if id == 1 else 32)
                assert box == ((0.125, 0.125, 0, 2) if id == 1 else (0.25, 0.25, 0, 0))
        assert times == {0: list(range(9)), 1: list(range(4)), 2: []}

        assert sources.add(clip("late.mkv", "blue", 2)) == 2
        assert sum(colors_of(batch).count("blue") for batch in sources) == 2
        stats = [(each.state, each.frames, each.dropped) for each in sources.stats.values()]
        assert stats == [("ended", 9, 0), ("ended", 4, 0), ("ended", 2, 0)]


def test_bad_files_are_reported_and_the_others_go_on():
    junk, cut = Path(folder.name) / "junk.mp4", clip("cut.mkv", "blue", 60)
    junk.write_bytes(bytes(range(256)) * 20)
    os.truncate(cut, cut.stat().st_size // 2)
    paths = [Path(folder.name) / "missing.mkv", junk, cut, clip("good.mkv", "red", 5)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with cudapipe.Sources(paths, **TENSOR) as sources:
            assert sum(batch.sources.count(3) for batch in sources) == 5
            stats = sources.stats
    texts = " ".join(str(each.message) for each in caught if each.category is RuntimeWarning)
    assert [each.state for each in stats.values()] == ["failed"] * 3 + ["ended"], stats
    assert all(f"Source {id} ({paths[id]}): {stats[id].error}" in texts for id in range(3)), texts
    assert "not found" in stats[0].error and "truncated" in stats[2].error, stats
    assert stats[2].frames > 10

    with cudapipe.Sources([paths[0], paths[3]], errors="raise", **TENSOR) as sources:
        frames = 0
        with raises(cudapipe.SourceError, "Source 0", "not found"):
            for batch in sources:
                frames += len(batch)
        assert frames + sum(map(len, sources)) == 5


def test_a_file_of_sound_alone_is_named_as_such():
    require_element("wavparse")
    path = Path(folder.name) / "sound.wav"
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    sources = cudapipe.Sources(path, errors="raise", **TENSOR)
    with sources, raises(cudapipe.SourceError, "but no video"):
        next(sources)


def test_a_rotation_tag_is_applied():
    path = clip("turned.mov", "red", 2, 64, "qtmux")
    # The identity matrix in the track's header becomes that of a quarter turn.
    one, minus_one, zero = b"\0\1\0\0", b"\xff\xff\0\0", bytes(4)
    data = path.read_bytes()
    at = data.index(one + zero * 3 + one, data.index(b"tkhd"))
    path.write_bytes(data[:at] + zero + one + zero + minus_one + zero + data[at + 20 :])
    with cudapipe.Sources(path, errors="raise", **TENSOR) as sources:
        assert [(f.width, f.height) for batch in sources for f in batch.frames] == [(32, 64)] * 2


def test_an_interlaced_file_gives_a_progressive_frame_for_each_frame():
    path = Path(folder.name) / "fields.mkv"
    with cudapipe.Pipeline(
        "videotestsrc pattern=red num-buffers=4 ! video/x-raw,format=I420,width=32,height=32,"
        "interlace-mode=interleaved,field-order=top-field-first"
        f" ! matroskamux ! filesink location={path}"
    ) as writer:
        writer.wait()
    with cudapipe.Sources(path, errors="raise", **TENSOR) as sources:
        batches = list(sources)
    assert [colors_of(batch) for batch in batches] == [["red"]] * 4
    assert "progressive" in batches[0].frames[0].caps.to_string()


def test_the_gpus_decoder_goes_first_and_software_stands_in():
    """The emulator has no decoder, so one of a lower rank is passed off as the GPU's."""
    if not Gst.ElementFactory.find("avdec_mjpeg"):
        raise SkipTest("needs FFmpeg's decoders")
    path = clip("either.mkv", "red", 3)
    real_gpu, real_choice = cudapipe.connection.gpu_of_decoder, Progress.choose

    def decode():
        with cudapipe.Sources(path, errors="raise", **TENSOR) as sources:
            return sum(map(len, sources)), sources.stats[0].decoder

    def refuse_to_start(self, decodebin, pad, caps, factory):
        choice = real_choice(self, decodebin, pad, caps, factory)
        return 2 if factory.get_name() == "avdec_mjpeg" else choice

    cudapipe.connection.gpu_of_decoder = lambda each: {"avdec_mjpeg": 0}.get(each.get_name())
    try:
        assert decode() == (3, "avdec_mjpeg")
        Progress.choose = refuse_to_start
        assert decode() == (3, "jpegdec")
    finally:
        cudapipe.connection.gpu_of_decoder, Progress.choose = real_gpu, real_choice


def test_sources_come_and_go_from_another_thread():
    steady, other = clip("steady.mkv", "red", 40), clip("other.mkv", "blue", 30, 48)
    with cudapipe.Sources(steady, batch_size=2, errors="raise", **TENSOR) as sources:

        def churn():
            for _ in range(10):
                id = sources.add(other)
                threading.Event().wait(id * 0.004)
                sources.remove(id)

        thread = threading.Thread(target=churn)
        thread.start()
        assert sum(colors_of(batch).count("red") for batch in sources) == 40
        thread.join()
        assert list(sources.stats) == [0]
        with raises(KeyError):
            sources.remove(1)
    with raises(cudapipe.Error, "closed"):
        sources.add(other)


def test_a_slow_reader_does_not_time_out_a_source_that_waits_for_it():
    """As with RTMP, the protocol is live, but its element is not."""
    address = Address(clip("held.mkv", "red", 12))
    address.is_live = True
    with cudapipe.Sources(retries=0, errors="raise", **TENSOR) as sources:
        source = sources._active[sources._add(address)]
        while source.thread.is_alive() and source._count_frames() < 4:
            threading.Event().wait(0.01)
        # Four frames fill the sink, the element and the queue, so from here on it is held up.
        patient, source._policy = source._policy, source._policy._replace(timeout=0.01)
        threading.Event().wait(0.35)
        source._policy = patient
        assert sum(map(len, sources)) == 12


def test_ctrl_c_loses_no_batch():
    def interrupt(number, frame):
        if any(
            each.f_code is cudapipe.Sources.read.__code__ for each, _ in traceback.walk_stack(frame)
        ):
            raise KeyboardInterrupt

    times = []
    signal.signal(signal.SIGALRM, interrupt)
    with cudapipe.Sources(clip("many.mkv", "red", 60), errors="raise", **TENSOR) as sources:
        batch = sources.read()
        delays = itertools.cycle([*range(20, 600, 20), 0])
        while batch is not None:
            times.append(batch.frames[0].stream_time // 100_000_000)
            while True:
                signal.setitimer(signal.ITIMER_REAL, next(delays) / 1e6)
                with contextlib.suppress(KeyboardInterrupt):
                    batch = sources.read(timeout=20)
                    break
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert times == list(range(60)) and sources.stats[0].frames == 60, times


def test_a_program_may_exit_in_mid_stream():
    path = clip("long.mkv", "red", 50)
    script = f"import cudapipe; s = cudapipe.Sources([{str(path)!r}] * 2, **{TENSOR}); b = next(s)"
    assert run_python("-c", script) == ""


@contextlib.contextmanager
def camera(color, *, port=0, width=64, credentials=()):
    try:
        gi.require_version("GstRtspServer", "1.0")
    except ValueError:
        raise SkipTest("needs gst-rtsp-server's typelib") from None
    script = Path(__file__).with_name("rtsp_camera.py")
    command = [sys.executable, script, str(port), color, str(width), *credentials]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.port = int(process.stdout.readline())
            process.uri = f"rtsp://127.0.0.1:{process.port}/camera"
            yield process
        finally:
            process.kill()


def read_until(sources, wanted):
    """Until a row for which wanted(id, colour, frame) holds."""
    for batch in sources:
        if any(map(wanted, batch.sources, colors_of(batch), batch.frames)):
            return
    raise AssertionError("The sources ended.")


def test_a_camera_freezes_dies_and_comes_back_while_another_goes_on():
    reports = []

    def was_reported(words):
        return any(report.source == 1 and words in report.cause for report in reports)

    with camera("green") as steady, camera("red") as shaky:
        keywords = {"timeout": 2, "errors": reports.append, **TENSOR}
        with cudapipe.Sources([steady.uri, shaky.uri], **keywords) as sources:
            read_until(sources, lambda id, color, frame: (id, color) == (1, "red"))

            reports.clear()
            shaky.send_signal(signal.SIGSTOP)
            read_until(sources, lambda id, color, frame: id == 0 and was_reported("No frame has"))
            shaky.send_signal(signal.SIGCONT)
            read_until(sources, lambda id, color, frame: id == 1 and sources.stats[1].reconnects)

            shaky.kill()
            shaky.wait()
            read_until(sources, lambda id, color, frame: id == 0 and was_reported("connect"))
            with camera("blue", port=shaky.port, width=96):
                read_until(sources, lambda id, color, frame: (color, frame.width) == ("blue", 96))
                assert sources.stats[1].reconnects >= 2
            assert all(report.uri in (steady.uri, shaky.uri) for report in reports)


@contextlib.contextmanager
def web_server(answers):
    """`answers` has the status, the headers and the body for each path."""
    require_element("souphttpsrc")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answers[self.path.partition("?")[0]]
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    os.environ.pop("http_proxy", None)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_camera_on_http_is_connected_again_and_a_file_is_not():
    require_element("multipartmux")
    parts = clip("parts.mjpeg", "red", 3, mux="multipartmux boundary=next").read_bytes()
    kind = {"Content-Type": "multipart/x-mixed-replace; boundary=next"}
    answers = {
        "/camera": (200, kind, parts),
        "/recording": (200, kind | {"Content-Length": len(parts)}, parts),
        "/file": (200, {}, clip("served.mkv", "blue", 3).read_bytes()),
    }
    with web_server(answers) as root:
        uris = [root + path for path in answers]
        with cudapipe.Sources(uris, errors=[].append, **TENSOR) as sources:
            read_until(sources, lambda id, color, frame: id == 0 and sources.stats[0].frames > 3)
            sources.remove(0)
            list(sources)
            assert [(each.state, each.frames) for each in sources.stats.values()] == [
                ("ended", 3)
            ] * 2


def test_a_report_hides_the_query_of_a_redirection():
    answers = {"/old": (302, {"Location": "/new?key=secret2"}, b""), "/new": (404, {}, b"")}
    reports = []
    with web_server(answers) as root:
        uri = root + "/old?key=secret1"
        with cudapipe.Sources(uri, errors=reports.append, **TENSOR) as sources:
            list(sources)
    assert "404" in str(reports) and "secret" not in str(reports), reports


LOG_IN = """
import sys, cudapipe
with cudapipe.Sources(sys.argv[1:], retries=0, timeout=100, **{}) as sources:
    for batch in sources:
        if sources.stats[1].state == "failed":
            # In one write, which the log cannot split.
            sys.stdout.write("rows of %s %s" % (set(next(sources).sources), sources.stats))
            break
"""


def test_credentials_are_used_and_never_shown():
    with camera("red", credentials=("ann", "top/secret")) as guarded:
        uris = [
            guarded.uri.replace("//", f"//ann:{word}@") for word in ("top%2Fsecret", "wrongsecret")
        ]
        os.environ["GST_DEBUG"] = "*:4,rtsp*:5,uridecodebin:6"
        try:
            output = run_python("-c", LOG_IN.format(TENSOR), *uris)
        finally:
            del os.environ["GST_DEBUG"]
    assert "rows of {0}" in output and f"Source 1 ({guarded.uri}): " in output
    assert "Unauthorized" in output and "secret" not in output
    assert base64.b64encode(b"ann:top/secret")[:16].decode() not in output


def test_an_address_shows_no_secret():
    for uri, shown in [
        ("rtmp://ann:p%40ss@camera.invalid/live?key=s3cret", "rtmp://camera.invalid/live"),
        ("rtsp://ann:12/s3cret@camera.invalid/1", "rtsp://camera.invalid/1"),
        ("srt://camera.invalid:9000?passphrase=a@s3cret", "srt://camera.invalid:9000"),
    ]:
        address = Address(uri)
        assert address.shown == shown
        assert address.redact(f"Cannot open {address.uri}.") == f"Cannot open {shown}."
    try:
        Address("rtsp://ann:s3cret/x@camera.invalid/")
    except ValueError as error:
        assert "%2F" in str(error) and "s3cret" not in str(error)
    else:
        raise AssertionError("A password with a slash was taken for a port.")


def test_no_enumeration_is_left_for_the_sources_threads_to_build():
    text = "".join(path.read_text() for path in Path(cudapipe.__file__).parent.glob("*.py"))
    used = set(re.findall(r"\b(Gst\w*|Cudapipe|GObject)\.([A-Z]\w+)\.[A-Z_]{2,}\b", text))
    assert ("Gst", "Rank") in used
    for module, name in used:
        enumeration = getattr(getattr(cudapipe.library, module), name)
        assert enumeration in cudapipe.library._ENUMERATIONS, name


def test_wrong_arguments_are_named():
    for kind, words, keywords in [
        (ValueError, "batch_size must be", {"batch_size": 5000}),
        (ValueError, "errors must be", {"errors": "ignore"}),
        (ValueError, "method cannot be", {"method": "area ! fakesink"}),
        (ValueError, "max_age must be from 0", {"max_age": -1}),
        (cudapipe.Error, "methd", {"methd": "area"}),
        (cudapipe.Error, "best", {"method": "best"}),
    ]:
        with raises(kind, words):
            cudapipe.Sources(**TENSOR, **keywords)
    path = clip("one.mkv", "red", 1)
    with raises(cudapipe.Error, "cannot be 0"):
        next(cudapipe.Sources(path, std=0, errors=[].append, **TENSOR))


main(globals())
