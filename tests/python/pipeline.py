# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudapipe.Pipeline, the metas of its frames, and the bindings underneath."""

import contextlib
import io
import os
import re
import resource
import struct
import threading
import warnings

import arrays
import tap
from arrays import FLOAT16, Consumed, Produced, cuda_get
from streams import ON_GPU, TENSOR, UPLOAD, noise, one_frame, play, video
from tap import raises

import cudapipe
from cudapipe.library import Cudapipe, GLib, Gst

GRAY = video("GRAY8", 64, 8)
SOURCE = f"videotestsrc pattern=white num-buffers=5 ! {video('RGBA', 16, 8).replace('0/1', '50/1')}"


def test_iterating_gives_every_frame():
    with cudapipe.Pipeline(f"{SOURCE} ! {UPLOAD} ! appsink sync=false") as pipeline:
        frames = [(frame.pts, Consumed(frame).tobytes()) for frame in pipeline]
    assert frames == [(number * 20_000_000, b"\xff" * 512) for number in range(5)]
    assert pipeline.gst.get_state(0)[1] == Gst.State.NULL
    with raises(cudapipe.Error, "closed"):
        list(pipeline)


def test_the_recipe_for_two_appsinks():
    (recipe,) = re.findall(
        r"```python\n(.*?)```", (tap.SOURCE_DIR / "docs/recipes.md").read_text(), re.S
    )
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(recipe, {})
    assert printed.getvalue().count(" 160 64\n") == 30


def test_a_slow_reader_does_not_fill_the_gpu():
    with play([noise(512)] * 60, GRAY, f"cudapipeupload name=upload ! {ON_GPU}") as pipeline:
        stream = arrays.new_stream()
        arrays.stall(stream)
        arrays.cuda("cuStreamSynchronize", stream)
        assert sum(1 for _ in pipeline) == 60
        assert pipeline["upload"].get_property("stats").get_value("pool-frames") < 20


def test_sinks_and_sources_are_chosen_by_name():
    text = "appsrc name=a ! appsink name=x async=false  appsrc name=b ! appsink name=y async=false"
    with cudapipe.Pipeline(text) as pipeline:
        with raises(cudapipe.Error, "appsink", "x, y"):
            list(pipeline)
        with raises(KeyError, "z"):
            pipeline["z"]
        pipeline.push(Produced(noise(512), (8, 64)), source="b")
        pipeline.end()
        assert list(pipeline.frames("x")) == []
        assert [Consumed(frame).tobytes() for frame in pipeline.frames("y")] == [noise(512)]
        with raises(cudapipe.Error, "has ended"):
            pipeline.push(Produced(noise(512), (8, 64)), source="b")


def test_one_thread_pushes_while_another_iterates():
    frames = [one_frame(noise(512, seed), GRAY) for seed in range(3)] * 10
    with cudapipe.Pipeline("appsrc block=true max-buffers=2 ! appsink sync=false") as pipeline:
        pusher = threading.Thread(target=lambda: [*map(pipeline.push, frames), pipeline.end()])
        pusher.start()
        assert [Consumed(f).tobytes() for f in pipeline] == [noise(512, s) for s in range(3)] * 10
        pusher.join()


def test_a_blocked_push_wakes_when_the_stream_stops():
    frame = one_frame(noise(512), GRAY)
    slow = "appsrc block=true max-buffers=2 ! identity sleep-time=30000"
    for stop, words in [("name=bad error-after=3", "bad: "), ("eos-after=3", "has ended")]:
        with (
            cudapipe.Pipeline(f"{slow} ! identity {stop} ! fakesink sync=false") as pipeline,
            raises(cudapipe.Error, words),
        ):
            for _ in range(50):
                pipeline.push(frame)


def test_a_pushed_frame_leaves_the_given_caps_for_arrays():
    frame = one_frame(noise(512, 1), video("RGBA", 16, 8))
    caps = video("GRAY8", 64, 8, ON_GPU)
    with cudapipe.Pipeline(f'appsrc caps="{caps}" ! appsink sync=false') as pipeline:
        pipeline.push(frame)
        pipeline.push(Produced(noise(512, 2), (8, 64)))
        pipeline.end()
        got = [(each.format, Consumed(each).tobytes()) for each in pipeline]
    assert got == [("RGBA", noise(512, 1)), ("GRAY8", noise(512, 2))]
    with raises(cudapipe.Error, "give its caps"):
        cudapipe.wrap(frame.planes[0])


def test_a_handler_of_the_process_signal_gets_the_stream():
    def fill(element, source, target, unreadable_stream):
        arrays.stall(target.get_stream())
        arrays.cuda("cuMemsetD8Async", target.get_plane(0), 42, 512, target.get_stream())

    text = f"{SOURCE} ! cudapipeupload ! cudaprocess name=p ! {ON_GPU} ! appsink sync=false"
    with cudapipe.Pipeline(text) as pipeline:
        pipeline["p"].connect("process", fill)
        assert [Consumed(frame).tobytes() for frame in pipeline] == [bytes([42]) * 512] * 5


def test_wait_works_with_many_open_files():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 2048)), hard))
    with contextlib.ExitStack() as files:
        for _ in range(1024):
            files.enter_context(open(os.devnull))
        test_wait_plays_to_the_end()


def test_wait_plays_to_the_end():
    with cudapipe.Pipeline(f"{SOURCE} ! cudapipeupload name=up ! {ON_GPU} ! fakesink") as pipeline:
        pipeline.wait()
        assert pipeline["up"].get_property("stats").get_value("frames") == 5


def test_errors_become_exceptions():
    for description, words in [
        ("videotestsrc ! nonesuch ! appsink", "nonesuch"),
        ("videotestsrc ! cudapipeupload cuda-device=1 ! appsink", "cuda-device"),
        ("videotestsrc ! cudapipeupload name=u cuda-device-id=99 ! appsink", "u: There is no CUDA"),
        (f"{SOURCE} ! identity name=bad error-after=3 ! appsink sync=false", "bad: "),
        ("fakesrc", "no appsink"),
    ]:
        with raises(cudapipe.Error, words), cudapipe.Pipeline(description) as pipeline:
            list(pipeline)
    with (
        raises(cudapipe.Error, "not-negotiated"),
        play([b"ARGB"], video("RGB16", 2, 1)) as pipeline,
    ):
        list(pipeline)
    with raises(cudapipe.Error, "too short"), play([b"short"], GRAY) as pipeline:
        pipeline.wait()


def test_warnings_become_warnings():
    with cudapipe.Pipeline(f"{SOURCE} ! fakesink name=sink") as pipeline:
        pipeline.start()
        error = GLib.Error.new_literal(Gst.CoreError.quark(), "Mind the gap.", 1)
        pipeline["sink"].post_message(Gst.Message.new_warning(pipeline["sink"], error, ""))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pipeline.wait()
    assert "sink: Mind the gap." in [str(warning.message) for warning in caught]


def test_a_letterboxed_tensor():
    convert = f"cudapipeupload ! cudaprocess ! {TENSOR},types=float16,dimensions=8:8:3:1"
    frame = one_frame(bytes([255, 0, 255, 255]) * 16 * 8, video("RGBA", 16, 8), convert)
    array = Consumed(frame)
    picture = (0,) * 16 + (1,) * 32 + (0,) * 16
    assert (array.type, array.shape) == (FLOAT16, (1, 3, 8, 8))
    assert struct.unpack("192e", array.tobytes()) == picture + (0,) * 64 + picture
    assert frame.letterbox == (0.5, 0.5, 0, 2)
    assert frame.letterbox.to_input(8, 6) == (16, 8)
    assert one_frame(noise(512), GRAY).letterbox is None


def test_results():
    kernel = tap.SOURCE_DIR / "tests/kernels/count-bright.cu"
    pixels = bytes([255, 255, 255, 255] * 3 + [0, 0, 0, 255] * 5) * 2
    frame = one_frame(pixels, video("RGBA", 8, 2), f'{UPLOAD} ! cudaprocess kernel="{kernel}"')
    assert frame.results() == {"kernel": {"bright": 6, "by_row": [3, 3]}}


def upload_with_the_stock_element():
    Gst.Plugin.load_by_name("nvcodec")
    with play([noise(512)], video("RGBA", 16, 8), f"cudaupload name=upload ! {ON_GPU}") as pipeline:
        (frame,) = pipeline
        print(pipeline["upload"].get_factory().get_plugin_name())
    arrays.enter_primary_context()
    assert Consumed(frame).tobytes() == noise(512)


def test_stock_elements_get_the_primary_context():
    if not Gst.Registry.get().find_plugin("nvcodec"):
        raise tap.SkipTest("needs the stock nvcodec plugin")
    printed = tap.run_python("-c", "import pipeline; pipeline.upload_with_the_stock_element()")
    assert printed.split()[-1] == "nvcodec", printed


def test_push_and_pop_through_the_bindings():
    context = Cudapipe.Context.get_for_device(0)
    seen = []

    def on_a_new_thread():
        context.push()
        seen.append(cuda_get("cuCtxGetCurrent"))
        context.pop()
        seen.append(cuda_get("cuCtxGetCurrent"))

    thread = threading.Thread(target=on_a_new_thread)
    thread.start()
    thread.join()
    assert seen == [context.get_handle(), 0]
    with raises(GLib.Error, "Unbalanced pop"):
        context.pop()


def test_a_missing_library_says_what_to_install():
    hide = "import gi; gi.require_version = lambda name, version, real=gi.require_version: "
    hide += "real(name, '0.0' if name == 'Cudapipe' else version); import cudapipe"
    assert "library is not installed" in tap.run_python("-c", hide, status=1)
    hide = "import sys; sys.modules['gi'] = None; import cudapipe"
    assert "needs PyGObject" in tap.run_python("-c", hide, status=1)


if __name__ == "__main__":
    arrays.enter_primary_context()
    tap.main(globals())
