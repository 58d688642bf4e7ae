# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clips through cudapipe.Pipeline: playbin, seeking, timeouts, one clip after another, regions."""

import gc
import itertools
import math
import tempfile
import weakref
from pathlib import Path

import arrays
import tap
from arrays import Consumed, Produced
from streams import ON_GPU, TENSOR, UPLOAD, noise, one_frame, video
from tap import raises

import cudapipe
from cudapipe.library import Gst

FRAME_TIME = 40_000_000
PICTURES = [noise(16 * 8 * 3 // 2, seed) for seed in range(10)]
FOLDER = tempfile.TemporaryDirectory()
GOOD, DAMAGED, MISSING, COPY = (Path(FOLDER.name, name) for name in ("good", "bad", "no", "copy"))
READ = "filesrc name=file location={} ! matroskademux"


def write_clips():
    tap.require_element("matroskamux")
    tap.require_element("playbin")
    caps = video("I420", 16, 8).replace("0/1", "25/1")
    text = f"appsrc name=source caps={caps} ! matroskamux ! filesink location={GOOD}"
    with cudapipe.Pipeline(text) as pipeline:
        pipeline.start()
        for number, data in enumerate(PICTURES):
            buffer = Gst.Buffer.new_wrapped(data)
            buffer.pts, buffer.duration = number * FRAME_TIME, FRAME_TIME
            pipeline["source"].push_buffer(buffer)
        pipeline.end()
        pipeline.wait()
    DAMAGED.write_bytes(noise(4096))


def playbin(clip):
    """On a busy machine playbin3 sometimes never starts, even with stock elements alone."""
    sink = f"{UPLOAD} ! appsink name=sink sync=false"
    return cudapipe.Pipeline(f'playbin uri={clip.as_uri()} video-sink="{sink}"')


def numbers(frames):
    """Tells each frame by its pixels."""
    return [
        PICTURES.index(b"".join(Consumed(plane).tobytes() for plane in frame.planes))
        for frame in frames
    ]


def test_playbin_with_an_appsink_in_its_sink():
    with playbin(GOOD) as pipeline:
        assert numbers(pipeline) == list(range(10))
    with playbin(GOOD) as pipeline:
        pipeline.start()
        assert pipeline["sink"].get_max_buffers() == 4
        assert numbers(pipeline.frames("sink")) == list(range(10))


def test_an_appsink_that_is_given_later():
    with cudapipe.Pipeline(f"playbin uri={GOOD.as_uri()}") as pipeline:
        pipeline.gst.set_property("video-sink", Gst.parse_launch("appsink sync=false"))
        assert numbers(pipeline) == list(range(10))


def test_seek_and_duration():
    with playbin(GOOD) as pipeline:
        assert pipeline.duration == 10 * FRAME_TIME
        pipeline.seek(6 * FRAME_TIME)
        frames = list(pipeline)
        assert numbers(frames) == [6, 7, 8, 9]
        assert [frame.stream_time for frame in frames] == [n * FRAME_TIME for n in (6, 7, 8, 9)]

        pipeline.seek(FRAME_TIME)
        frames = iter(pipeline)
        assert numbers([next(frames)]) == [1]
        pipeline.seek(8 * FRAME_TIME)
        assert numbers(frames) == [8, 9]
        for position in (-1, math.nan):
            with raises(ValueError, "position"):
                pipeline.seek(position)


def test_a_stream_that_cannot_seek_says_so():
    with cudapipe.Pipeline("appsrc ! appsink") as pipeline:
        assert pipeline.duration is None
        with raises(cudapipe.Error, "cannot seek"):
            pipeline.seek(Gst.SECOND)
    with playbin(DAMAGED) as pipeline, raises(cudapipe.Error):
        pipeline.seek(0)


def test_wait_after_a_seek():
    text = f"{READ.format(GOOD)} ! {UPLOAD} ! cudapipedownload ! identity sleep-time=10000"
    for options in ("", "async=false"):
        with cudapipe.Pipeline(f"{text} ! fakesink name=sink sync=false {options}") as pipeline:
            seen = []
            pipeline["sink"].set_property("signal-handoffs", True)
            pipeline["sink"].connect(
                "handoff",
                lambda _, buffer, pad, seen=seen: seen.append(buffer.extract_dup(0, 1000)),
            )
            pipeline.wait()
            assert pipeline.gst.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, 0)
            pipeline.wait()
            assert seen == PICTURES * 2
            pipeline.seek(7 * FRAME_TIME)
            pipeline.wait()
            assert seen[20:] == PICTURES[7:]


def test_a_good_clip_after_a_bad_one():
    states, choices = (Gst.State.NULL, Gst.State.READY), (False, True)
    for case in itertools.product((DAMAGED, MISSING), states, choices, choices):
        bad, state, plays_it, by_uri = case
        # After a damaged file, playbin itself cannot go on from READY.
        if by_uri and (bad, state) == (DAMAGED, Gst.State.READY):
            continue
        text = f"{READ.format(bad)} ! {UPLOAD} ! appsink sync=false"
        with playbin(bad) if by_uri else cudapipe.Pipeline(text) as pipeline:
            with raises(cudapipe.Error):
                list(pipeline)
            pipeline.gst.set_state(state)
            if by_uri:
                pipeline.gst.set_property("uri", GOOD.as_uri())
            else:
                pipeline["file"].set_property("location", str(GOOD))
            if plays_it:
                pipeline.gst.set_state(Gst.State.PLAYING)
            assert numbers(pipeline.frames(timeout=60)) == list(range(10)), case


def test_wait_plays_each_clip():
    with cudapipe.Pipeline(f"{READ.format(MISSING)} ! filesink location={COPY}") as pipeline:
        for clip in (MISSING, GOOD, DAMAGED, GOOD, GOOD):
            pipeline.gst.set_state(Gst.State.NULL)
            COPY.unlink(missing_ok=True)
            pipeline["file"].set_property("location", str(clip))
            # The demuxer's pad is a new one each time.
            sink, demuxer, _ = pipeline.gst.children
            handler = demuxer.connect("pad-added", lambda element, _, sink=sink: element.link(sink))
            if clip == GOOD:
                pipeline.wait()
                assert COPY.read_bytes() == b"".join(PICTURES)
            else:
                with raises(cudapipe.Error):
                    pipeline.wait()
            demuxer.disconnect(handler)


def test_pushing_goes_on_after_a_failure_but_not_after_a_stop():
    frame = one_frame(noise(512), video("GRAY8", 64, 8))
    text = "appsrc ! cudaprocess name=process kernel=missing.cu ! appsink sync=false"
    with cudapipe.Pipeline(text) as pipeline:
        with raises(cudapipe.Error, "missing.cu"):
            pipeline.push(frame)
        pipeline["process"].set_property("kernel", None)
        for _ in range(2):
            pipeline.push(frame)
            pipeline.end()
            assert [Consumed(each).tobytes() for each in pipeline] == [noise(512)]
            pipeline.wait()
            pipeline.gst.set_state(Gst.State.NULL)
        pipeline.push(frame)
        pipeline.gst.set_state(Gst.State.NULL)
        with raises(cudapipe.Error, "has ended"):
            pipeline.push(frame)


def test_a_timeout_loses_no_frame():
    with cudapipe.Pipeline("appsrc ! appsink name=camera sync=false") as pipeline:
        for timeout in (0, 0.15):
            with raises(TimeoutError, "camera"):
                next(pipeline.frames(timeout=timeout))
        with raises(ValueError, "timeout"):
            next(pipeline.frames(timeout=-1))
        pipeline.push(Produced(noise(512), (8, 64)))
        pipeline.end()
        assert [Consumed(frame).tobytes() for frame in pipeline.frames(timeout=100)] == [noise(512)]


def test_a_dropped_pipeline_is_freed():
    pipeline = cudapipe.Pipeline(f"{READ.format(GOOD)} ! fakesink sync=false")
    pipeline.wait()
    gone, native = weakref.ref(pipeline), pipeline.gst.weak_ref()
    del pipeline
    gc.collect()
    assert gone() is None and native() is None


def test_stream_time_is_counted_from_the_segment():
    segment = Gst.Segment()
    segment.init(Gst.Format.TIME)
    segment.start, segment.time = 1000, 50
    for pts, wanted in [(1007, 57), (Gst.CLOCK_TIME_NONE, None)]:
        buffer = Gst.Buffer.new()
        buffer.pts = pts
        assert cudapipe.Frame(Gst.Sample.new(buffer, None, segment, None)).stream_time == wanted


def test_width_and_height():
    for caps, size in [
        (video("NV12", 16, 8), (16, 8)),
        (video("rggb", 6, 4, "video/x-bayer"), (6, 4)),
        (f"{TENSOR},dimensions=640:480:3:1", (640, 480)),
        (f"{TENSOR},dimensions=3:640:480", (640, 480)),
        (f"{TENSOR},dimensions=640:480:3:2", (None, None)),
        (f"{TENSOR},dimensions=(string)1000", (None, None)),
    ]:
        sample = Gst.Sample.new(Gst.Buffer.new(), Gst.Caps.from_string(caps), None, None)
        assert (cudapipe.Frame(sample).width, cudapipe.Frame(sample).height) == size, caps


def test_regions_are_hidden_by_pixelate():
    data = noise(16 * 8)
    frame = one_frame(data, video("GRAY8", 16, 8))
    hide = f'cudaprocess effects="pixelate, area=regions, size=4" ! {ON_GPU}'
    with cudapipe.Pipeline(f"appsrc ! {hide} ! appsink sync=false") as pipeline:
        pipeline.push(frame, regions=[(4, 0, 8, 4), (11.5, 5, 1e12, 6), (-9, -9, -1, -1)])
        pipeline.push(frame, regions=None)
        pipeline.push(Produced(data, (8, 16)), regions=[(-3, 3.5, 0.5, 4.25)])
        pipeline.end()
        pictures = [Consumed(each).tobytes() for each in pipeline]

    hidden = [{(4, 0), (8, 4), (12, 4)}, set(), {(0, 0), (0, 4)}]
    for picture, squares in zip(pictures, hidden, strict=True):
        for left, top in [(x, y) for x in range(0, 16, 4) for y in (0, 4)]:
            places = [(top + y) * 16 + left + x for y in range(4) for x in range(4)]
            before, after = ([each[place] for place in places] for each in (data, picture))
            if (left, top) in squares:
                assert all(abs(value - sum(before) / 16) <= 1 for value in after), (left, top)
            else:
                assert after == before, (left, top)


def test_a_bad_region_says_why():
    frame = one_frame(noise(16 * 8), video("GRAY8", 16, 8))
    for regions, words in [
        ((1, 2, 3, 4), "four numbers"),
        ([(1, 2, 3, 4, 0.9)], "four numbers"),
        ([(8, 2, 3, 4)], "x1 <= x2"),
        ([(0, 0, math.nan, 4)], "nan"),
    ]:
        with raises(cudapipe.Error, words):
            cudapipe.wrap(frame, regions=regions)


if __name__ == "__main__":
    arrays.enter_primary_context()
    try:
        write_clips()
    except tap.SkipTest as reason:
        tap.skip_all(reason)
    tap.main(globals())
