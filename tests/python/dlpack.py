# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames as DLPack producers, and arrays pushed into appsrc."""

import ctypes
import threading
from unittest import SkipTest

import arrays
import tap
from arrays import FLOAT32, LEGACY_STREAM, UINT8, UINT16, Consumed, Produced, cuda, cuda_get
from streams import ON_GPU, UPLOAD, noise, one_frame, play, video
from tap import raises

import cudapipe
from cudapipe.library import Cudapipe, Gst

GRAY = video("GRAY8", 64, 8)
GRAY_SIZE = 64 * 8
THROUGH = "appsrc {} ! cudapipedownload ! video/x-raw ! appsink sync=false"


def test_whole_frames_have_their_natural_shape():
    for format, size, type, shape in [
        ("GRAY8", 72, UINT8, (6, 12)),
        ("GRAY16_LE", 144, UINT16, (6, 12)),
        ("RGB", 216, UINT8, (6, 12, 3)),
        ("BGRx", 288, UINT8, (6, 12, 4)),
        ("YUY2", 144, UINT8, (6, 12, 2)),
        ("RGBA64_LE", 576, UINT16, (6, 12, 4)),
        ("RGB10A2_LE", 288, (1, 32), (6, 12)),
        ("RGBP", 216, UINT8, (3, 6, 12)),
        ("NV12", 108, UINT8, (9, 12)),
        ("P010_10LE", 216, UINT16, (9, 12)),
    ]:
        frame = one_frame(noise(size), video(format, 12, 6))
        assert (frame.format, frame.device, frame.pts) == (format, 0, 0)
        for versioned in (True, False):
            array = Consumed(frame, versioned=versioned)
            assert (array.type, array.shape) == (type, shape), (format, array.type, array.shape)
            assert array.tobytes() == noise(size), format


def test_planes():
    for format, shapes in [("NV12", [(6, 16), (3, 8, 2)]), ("I420", [(6, 16), (3, 8), (3, 8)])]:
        planes = [Consumed(p) for p in one_frame(noise(144), video(format, 16, 6)).planes]
        assert [plane.shape for plane in planes] == shapes
        assert b"".join(plane.tobytes() for plane in planes) == noise(144)


def test_a_tensor_has_its_dimensions_slowest_first():
    fields = "format=static,num_tensors=1,types=float32,dimensions=5:4:3:1,framerate=0/1"
    upload = "cudapipeupload ! other/tensors(memory:CUDAMemory)"
    frame = one_frame(noise(240), f"other/tensors,{fields}", upload)
    array = Consumed(frame)
    assert (frame.format, len(frame.planes)) == ("float32", 1)
    assert (array.type, array.shape, array.strides) == (FLOAT32, (1, 3, 4, 5), (60, 20, 5, 1))
    assert array.tobytes() == noise(240)


def test_memory_is_shared():
    frame = one_frame(noise(GRAY_SIZE), GRAY)
    view = Cudapipe.Frame.begin(frame.buffer, frame.caps, Gst.MapFlags.READ, None)
    assert Consumed(frame).pointer == view.get_plane(0)
    view.end()


def test_system_memory_is_a_cpu_array():
    frame = one_frame(noise(GRAY_SIZE), GRAY, f"{UPLOAD} ! cudapipedownload ! video/x-raw")
    assert (frame.device, frame.__dlpack_device__()) == (None, (1, 0))
    assert Consumed(frame, stream=None).tobytes() == noise(GRAY_SIZE)


def test_the_consumers_stream_waits_for_the_write():
    with cudapipe.Pipeline("appsrc ! appsink sync=false") as pipeline:
        pipeline.push(Produced(noise(GRAY_SIZE), (8, 64)))
        pipeline.end()
        assert [Consumed(f, arrays.new_stream()).tobytes() for f in pipeline] == [noise(GRAY_SIZE)]


def check_pool_waits_for(stream, drop):
    """The first frame is read long after it was dropped, while the pool is short of memory."""
    kept = cuda_get("cuMemAlloc_v2", GRAY_SIZE)
    with play([noise(GRAY_SIZE, seed) for seed in range(40)], GRAY) as pipeline:
        held = [Consumed(next(iter(pipeline)), stream)]
        arrays.stall(stream)
        cuda("cuMemcpyDtoDAsync_v2", kept, held[0].pointer, GRAY_SIZE, stream)
        drop(held)
        other = arrays.new_stream()
        rest = [(Consumed(f, other).pointer, Consumed(f, other).tobytes()) for f in pipeline]
    assert arrays.read(kept, GRAY_SIZE, stream) == noise(GRAY_SIZE, 0)
    assert [data for _, data in rest] == [noise(GRAY_SIZE, seed) for seed in range(1, 40)]
    assert len({pointer for pointer, _ in rest}) < 20


def drop_on_a_new_thread(held):
    thread = threading.Thread(target=held.clear)
    thread.start()
    thread.join()


def test_the_pool_waits_for_the_consumers_stream():
    check_pool_waits_for(arrays.new_stream(), list.clear)


def test_the_pool_waits_for_the_default_stream():
    check_pool_waits_for(LEGACY_STREAM, list.clear)


def test_the_deleter_may_run_on_another_thread():
    check_pool_waits_for(arrays.new_stream(), drop_on_a_new_thread)
    check_pool_waits_for(LEGACY_STREAM, drop_on_a_new_thread)


def test_an_array_holds_its_frame():
    with play([noise(GRAY_SIZE, seed) for seed in range(20)], GRAY) as pipeline:
        held = [Consumed(frame) for frame in pipeline]
    assert [array.tobytes() for array in held] == [noise(GRAY_SIZE, seed) for seed in range(20)]


def test_an_unused_capsule_lets_go_even_during_an_exception():
    for version in (None, (1, 0)):
        array = Produced(noise(GRAY_SIZE), (8, 64))
        held = [cudapipe.Frame(cudapipe.wrap(array)).__dlpack__(max_version=version)]
        Cudapipe.wait_for_cleanup()
        assert not array.released
        with raises(ZeroDivisionError):
            print(held.pop(), 1 / 0)
        Cudapipe.wait_for_cleanup()
        assert array.released


def test_a_stream_that_captures_a_graph_is_left_alone():
    if not tap.on_emulator:
        raise SkipTest("needs the emulator")

    def pretend_to_capture():
        capture_implicit = 906
        tap.libcuda.cudapipe_emulator_fail_call(
            b"cuStreamIsCapturing", ctypes.c_int64(1), capture_implicit
        )

    other = one_frame(noise(GRAY_SIZE), GRAY)
    array = Produced(noise(GRAY_SIZE), (8, 64))
    held = [Consumed(cudapipe.Frame(cudapipe.wrap(array)))]
    pretend_to_capture()
    with raises(BufferError, "captures a graph"):
        other.__dlpack__()
    pretend_to_capture()
    held.clear()
    pretend_to_capture()
    Cudapipe.wait_for_cleanup()
    assert not array.released
    Cudapipe.wait_for_cleanup()
    assert array.released

    # The next deleter is enough. The wait is told of a capture, so it cannot be what ends it.
    array = Produced(noise(GRAY_SIZE), (8, 64))
    held = [Consumed(cudapipe.Frame(cudapipe.wrap(array)))]
    pretend_to_capture()
    held.clear()
    Consumed(other)
    pretend_to_capture()
    Cudapipe.wait_for_cleanup()
    tap.libcuda.cudapipe_emulator_fail_call(b"cuStreamIsCapturing", ctypes.c_int64(0), 0)
    assert array.released


def test_what_cannot_be_shared_says_why():
    frame = one_frame(noise(144), video("I420", 16, 6))
    with raises(BufferError, "I420", "one by one"):
        frame.__dlpack__()
    with raises(BufferError, "no plane 3"):
        cudapipe.Plane(frame.buffer, frame.caps, 3).__dlpack__()
    for request in ({"copy": True}, {"dl_device": (1, 0)}):
        with raises(BufferError, "only shared"):
            frame.planes[0].__dlpack__(**request)
    with raises(ValueError, "not a CUDA stream"):
        frame.planes[0].__dlpack__(stream=-7)
    with raises(BufferError, "big-endian"):
        one_frame(noise(144), video("GRAY16_BE", 12, 6)).__dlpack__()


def test_a_frame_on_a_second_gpu_while_the_thread_is_on_the_first():
    if not tap.on_emulator:
        raise SkipTest("needs the emulator")
    frame = one_frame(noise(GRAY_SIZE), GRAY, f"cudapipeupload cuda-device-id=1 ! {ON_GPU}")
    before = cuda_get("cuCtxGetCurrent")
    array = Consumed(frame)
    assert (frame.__dlpack_device__(), cuda_get("cuCtxGetCurrent")) == ((2, 1), before)
    with raises(BufferError, "another context"):
        frame.__dlpack__(stream=arrays.new_stream())
    arrays.enter_primary_context(1)
    assert array.tobytes() == noise(GRAY_SIZE)
    arrays.enter_primary_context(0)


def pushed_through(*pushed, caps=None):
    with cudapipe.Pipeline(THROUGH.format(f'caps="{caps}"' if caps else "")) as pipeline:
        for number, array in enumerate(pushed):
            pipeline.push(array, pts=1000 + number)
        pipeline.end()
        return list(pipeline)


def test_pushed_arrays_get_caps_from_their_shape():
    shapes = {"GRAY8": (6, 16), "RGB": (2, 16, 3), "RGBA": (3, 8, 4), "RGBP": (3, 2, 16)}
    pushed = [Produced(noise(96, seed), shape) for seed, shape in enumerate(shapes.values())]
    frames = pushed_through(*pushed)
    assert [(frame.format, frame.pts) for frame in frames] == list(
        zip(shapes, range(1000, 1004), strict=True)
    )
    assert [Consumed(frame).tobytes() for frame in frames] == [noise(96, seed) for seed in range(4)]
    assert all(array.released for array in pushed)


def test_a_pushed_array_may_be_a_view_with_padded_rows():
    data = noise(9 * 20)
    array = Produced(data, (1, 9, 12), strides=(1, 20, 1))
    (frame,) = pushed_through(array, caps=video("NV12", 12, 6, ON_GPU))
    assert Consumed(frame).tobytes() == b"".join(data[at : at + 12] for at in range(0, 180, 20))


def test_a_frame_can_be_pushed_into_another_pipeline():
    first = one_frame(noise(144), video("I420", 16, 6))
    (second,) = pushed_through(first)
    assert (first.pts, second.pts) == (0, 1000)
    assert b"".join(Consumed(plane).tobytes() for plane in second.planes) == noise(144)


def test_an_array_that_does_not_fit_says_why():
    rgb = video("RGB", 4, 2, ON_GPU)
    for array, caps, words in [
        (Produced(noise(24), (4, 2, 3)), rgb, "uint8 (4, 2, 3), but the caps need uint8 (2, 4, 3)"),
        (Produced(noise(96), (2, 4, 3), type=FLOAT32), None, "is float32 (2, 4, 3)"),
        (Produced(noise(24), (2, 4, 3), strides=(4, 1, 8)), rgb, "not contiguous"),
        (Produced(noise(24), (2, 4, 3), strides=(0, 3, 1)), rgb, "not contiguous"),
        (Produced(noise(24), (2, 4, 3), device=99), rgb, "no CUDA device 99"),
    ]:
        with raises(cudapipe.Error, words):
            cudapipe.wrap(array, caps)
        assert array.released
    with raises(cudapipe.Error, "give its caps"):
        cudapipe.wrap(Produced(noise(24), (24,)))
    with raises(cudapipe.Error, "not in a GPU's memory"):
        cudapipe.wrap(one_frame(noise(GRAY_SIZE), GRAY, "identity").planes[0])
    with raises(TypeError, "DLPack"):
        cudapipe.wrap(b"bytes")


def exit_holding_everything():
    global pipeline, held
    pipeline = cudapipe.Pipeline(
        f"videotestsrc ! video/x-raw,format=GRAY8,width=64,height=8 ! {UPLOAD} ! appsink sync=false"
    )
    frames = iter(pipeline)
    wrapped = cudapipe.Frame(cudapipe.wrap(next(frames).planes[0], video("GRAY8", 64, 8, ON_GPU)))
    held = [frames, Consumed(next(frames)), next(frames).__dlpack__(), wrapped, Consumed(wrapped)]
    # This one's deleter runs after Python has gone, as it may from a C++ static.
    late = Consumed(wrapped)
    ctypes.CDLL(None).__cxa_atexit(late.managed.deleter, ctypes.byref(late.managed), None)
    del late.managed
    print("done")


def test_the_interpreter_may_exit_at_any_point():
    assert tap.run_python("-c", "import dlpack; dlpack.exit_holding_everything()") == "done\n"


if __name__ == "__main__":
    arrays.enter_primary_context()
    tap.main(globals())
