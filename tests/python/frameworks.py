# SPDX-License-Identifier: LGPL-2.1-or-later
"""The real PyTorch and CuPy, on a GPU, and NumPy."""

import contextlib
import ctypes
import importlib
import importlib.util
import io
import re
import sys
import tempfile
import time
import weakref
from unittest import SkipTest

import arrays
import playback
import tap
from streams import ON_GPU, noise, one_frame, play, video
from tap import raises, require_element

import cudapipe
from cudapipe.library import Cudapipe

RGBA = video("RGBA", 64, 8)
SIZE = 64 * 8 * 4
CLIP = tap.SOURCE_DIR / "tests/clips/bars.h264"
SCHEDULE_MASK, SCHEDULE_YIELD, ALWAYS_ON_FLAG = 7, 2, 8
# About 50 ms.
LONG_SLEEP = 100_000_000


def require(*modules):
    if tap.on_emulator:
        raise SkipTest("needs a GPU")
    for module in modules:
        if not importlib.util.find_spec(module):
            raise SkipTest(f"needs {module}")


def load(module):
    require(module)
    return importlib.import_module(module)


def as_bytes(tensor):
    return bytes(tensor.flatten().tolist())


def test_torch_shares_frames_and_planes():
    torch = load("torch")
    frame = one_frame(noise(12 * 6 * 3), video("RGB", 12, 6))
    tensor = torch.from_dlpack(frame)
    assert (tensor.device.type, tensor.dtype, tensor.shape) == ("cuda", torch.uint8, (6, 12, 3))
    assert tensor.data_ptr() == arrays.Consumed(frame).pointer
    assert as_bytes(tensor) == noise(12 * 6 * 3)

    luma, chroma = map(torch.from_dlpack, one_frame(noise(144), video("NV12", 16, 6)).planes)
    assert (luma.shape, chroma.shape) == ((6, 16), (3, 8, 2))
    assert as_bytes(luma) + as_bytes(chroma) == noise(144)


def test_the_pool_waits_for_torch():
    torch = load("torch")
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        copies = []
        with play([noise(SIZE, n) for n in range(60)], RGBA) as pipeline, torch.cuda.stream(stream):
            for number, frame in enumerate(pipeline):
                tensor = torch.from_dlpack(frame)
                if number % 20 == 1:
                    torch.cuda._sleep(LONG_SLEEP)
                copies.append(tensor.clone())
            assert [as_bytes(copy) for copy in copies] == [noise(SIZE, n) for n in range(60)]


def test_a_pushed_tensor_is_waited_for_and_let_go():
    torch = load("torch")
    picture = torch.tensor(list(noise(SIZE)), dtype=torch.uint8, device="cuda").view(8, 64, 4)
    torch.cuda.synchronize()
    in_use = torch.cuda.memory_allocated()
    download = "appsrc ! cudapipedownload ! video/x-raw ! appsink sync=false"
    with cudapipe.Pipeline(download) as pipeline:
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            with torch.cuda.stream(stream):
                late = torch.zeros_like(picture)
                torch.cuda._sleep(LONG_SLEEP)
                pipeline.push(late.copy_(picture))
                del late
        pipeline.push(picture[2:6, 3:10])
        with raises(cudapipe.Error, "not contiguous"):
            pipeline.push(picture.transpose(0, 1))
        pipeline.end()
        frames = [as_bytes(torch.from_dlpack(frame)) for frame in pipeline]
    assert torch.cuda.memory_allocated() <= in_use
    assert frames == [noise(SIZE), noise(SIZE), as_bytes(picture[2:6, 3:10])]


def test_tensors_equal_eager_pytorch():
    require("torch")
    sys.path.append(str(tap.SOURCE_DIR / "tests/benchmark"))
    import pytorch

    difference = pytorch.largest_difference(pytorch.make_inputs(2))
    assert difference <= pytorch.ROUNDING, difference


def test_a_graph_is_captured_while_a_pipeline_runs():
    torch = load("torch")
    frame = one_frame(noise(SIZE), RGBA)
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        held = torch.from_dlpack(frame)
        static = torch.zeros_like(held)
        static.bitwise_not()

    elements = "cudapipeupload ! cudaprocess ! cudapipedownload name=last"
    text = f"videotestsrc ! video/x-raw,format=NV12 ! {elements} ! video/x-raw,format=RGBA"
    with cudapipe.Pipeline(f"{text} ! fakesink sync=false") as pipeline:

        def let_frames_pass():
            stats = lambda: pipeline["last"].get_property("stats").get_value("frames")  # noqa: E731
            wanted = stats() + 200
            while stats() < wanted:
                pipeline.start()  # This raises any error that is on the bus.
                time.sleep(0.005)

        let_frames_pass()
        with torch.cuda.graph(graph, stream=stream):
            inverted = static.bitwise_not()
            let_frames_pass()
            del held
            with raises(BufferError, "captures a graph"):
                torch.from_dlpack(frame)
        static.copy_(torch.from_dlpack(frame))
        graph.replay()
        let_frames_pass()
    assert as_bytes(inverted) == bytes(255 - byte for byte in noise(SIZE))


def primary_flags():
    flags, active = ctypes.c_uint(), ctypes.c_int()
    arrays.cuda("cuDevicePrimaryCtxGetState", 0, ctypes.byref(flags), ctypes.byref(active))
    return flags.value & ~ALWAYS_ON_FLAG


def share_with_torch(torch_first):
    import torch

    arrays.cuda("cuInit", 0)
    arrays.cuda("cuDevicePrimaryCtxSetFlags_v2", 0, SCHEDULE_YIELD)
    if torch_first:
        torch.ones(1, device="cuda")
    flags = primary_flags()

    with play([noise(SIZE)], RGBA, f"cudapipeupload name=upload ! {ON_GPU}") as pipeline:
        (frame,) = pipeline
        assert primary_flags() == flags and flags & SCHEDULE_MASK == SCHEDULE_YIELD
        copy = torch.from_dlpack(frame).clone()
        context = Cudapipe.Context.get_for_element(pipeline["upload"]).get_handle()
        assert arrays.cuda_get("cuCtxGetCurrent") == context
    del frame, pipeline
    Cudapipe.wait_for_cleanup()

    assert as_bytes(copy.bitwise_not().bitwise_not()) == noise(SIZE)
    assert arrays.cuda_get("cuCtxGetCurrent") == context
    assert primary_flags() & SCHEDULE_MASK == SCHEDULE_YIELD

    # The interpreter exits with tensors held both ways, and a pipeline playing.
    global kept
    kept = [cudapipe.Pipeline("appsrc ! appsink sync=false")]
    kept[0].push(copy)
    kept += [
        torch.from_dlpack(next(iter(kept[0]))),
        torch.from_dlpack(one_frame(noise(SIZE), RGBA)),
    ]


def test_torch_starts_before_the_pipeline():
    require("torch")
    tap.run_python("-c", "import frameworks; frameworks.share_with_torch(True)")


def test_torch_starts_after_the_pipeline():
    require("torch")
    tap.run_python("-c", "import frameworks; frameworks.share_with_torch(False)")


def test_cupy_shares_a_frame_and_its_stream_outlives_the_array():
    cupy = load("cupy")
    frame = one_frame(noise(SIZE), RGBA)
    assert cupy.from_dlpack(frame).get().tobytes() == noise(SIZE)

    with cupy.cuda.Stream(non_blocking=True) as stream:
        array = cupy.from_dlpack(frame)
        assert (array.shape, array.data.ptr) == ((8, 64, 4), arrays.Consumed(frame).pointer)
        assert array.get().tobytes() == noise(SIZE)
    stream = weakref.ref(stream)
    Cudapipe.wait_for_cleanup()
    assert stream() is not None
    del array
    Cudapipe.wait_for_cleanup()
    assert stream() is None


def test_a_cupy_array_can_be_pushed():
    cupy, numpy = load("cupy"), load("numpy")
    picture = numpy.frombuffer(noise(SIZE), numpy.uint8).reshape(8, 64, 4)
    with cudapipe.Pipeline(
        "appsrc ! cudapipedownload ! video/x-raw ! appsink sync=false"
    ) as pipeline:
        with cupy.cuda.Stream(non_blocking=True):
            pipeline.push(cupy.asarray(picture))
        pipeline.end()
        assert [numpy.from_dlpack(frame).tobytes() for frame in pipeline] == [noise(SIZE)]


def test_numpy_reads_a_shared_frame():
    if not importlib.util.find_spec("numpy"):
        raise SkipTest("needs numpy")
    frame = one_frame(noise(SIZE), RGBA, f"cudapipeupload ! {ON_GPU} ! cudapipedownload")
    other_holder = cudapipe.wrap(frame)
    array = importlib.import_module("numpy").from_dlpack(frame)
    assert array.tobytes() == other_holder.get_buffer().extract_dup(0, SIZE) == noise(SIZE)
    assert not array.flags.writeable


def test_the_manuals_python():
    require("torch")
    text = (tap.SOURCE_DIR / "docs/embedding.md").read_text()
    playback.write_clips()
    names = {"uri": playback.GOOD.as_uri()}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec("".join(re.findall(r"```python\n(.*?)```", text, re.S)), names)
    assert printed.getvalue().count("cuda:0") == 30
    assert names["torch"].from_dlpack(names["frame"]).min() == 255
    assert names["torch"].from_dlpack(names["hidden"]).min() == 255
    assert playback.numbers([names["middle"]]) == [5]


def decode(then):
    require_element("nvh264dec")
    decoder = f'filesrc location="{CLIP}" ! parsebin ! h264parse ! nvh264dec'
    return cudapipe.Pipeline(f"{decoder} ! {then} ! appsink sync=false")


def test_torch_takes_the_stock_decoders_own_frames():
    torch = load("torch")
    decoded = {}
    for caps in (ON_GPU, "video/x-raw"):
        with decode(caps) as pipeline:
            decoded[caps] = [torch.from_dlpack(frame.planes[0]).clone() for frame in pipeline]
    assert decoded[ON_GPU][0].is_cuda
    assert all(torch.equal(a.cpu(), b.cpu()) for a, b in zip(*decoded.values(), strict=True))


def test_the_torchvision_example():
    require("torch", "torchvision")
    with decode("video/x-raw") as pipeline:
        count = sum(1 for _ in pipeline)
    printed = tap.run_python(tap.SOURCE_DIR / "examples/classify.py", "--random-weights", CLIP)
    assert count > 0 and sum(line.startswith("frame ") for line in printed.split("\n")) == count, (
        printed
    )


def test_sources_batch_the_stock_decoders_frames():
    torch = load("torch")
    with decode(ON_GPU) as pipeline:
        wanted = [
            torch.from_dlpack(cudapipe.convert(frame, size=(96, 96), dtype="float32"))[0]
            for frame in pipeline
        ]
    rows = {0: [], 1: []}
    with cudapipe.Sources([CLIP] * 2, size=(96, 96), errors="raise") as sources:
        for batch in sources:
            for source, row in zip(batch.sources, torch.from_dlpack(batch), strict=False):
                rows[source].append(row.clone())
        assert {stats.decoder for stats in sources.stats.values()} == {"nvh264dec"}
    assert wanted[0].std() > 0.1
    assert all(torch.equal(torch.stack(got), torch.stack(wanted)) for got in rows.values())


def test_the_cameras_example():
    require("torch", "torchvision")
    torch = load("torch")
    with tempfile.TemporaryDirectory() as folder:
        for color in ("red", "blue"):
            with cudapipe.Pipeline(
                f"videotestsrc pattern={color} num-buffers=3"
                " ! video/x-raw,format=I420,width=1280,height=720,colorimetry=1:4:0:0"
                f" ! jpegenc ! matroskamux ! filesink location={folder}/{color}"
            ) as writer:
                writer.wait()
        example = tap.SOURCE_DIR / "examples/cameras.py"
        clips = f"{folder}/red", f"{folder}/blue"
        tap.run_python(example, "--random-weights", "--output", f"{folder}/wall", *clips)
        with cudapipe.Pipeline(
            f"filesrc location={folder}/wall ! matroskademux ! jpegdec ! videoconvert"
            " ! video/x-raw,format=RGB ! appsink sync=false"
        ) as reader:
            walls = [torch.from_dlpack(frame).clone() for frame in reader]

    # The models are random, so a tile has boxes anywhere, but most of it is the clip's colour.
    tiles = walls[-1].reshape(2, 180, 2, 320, 3).permute(0, 2, 1, 3, 4).reshape(4, -1, 3)
    wanted = torch.tensor([[255, 0, 0], [0, 0, 255], [0, 0, 0], [0, 0, 0]])
    colors = tiles.median(dim=1).values.int()
    assert 3 <= len(walls) <= 6 and (colors - wanted).abs().max() < 30, (len(walls), colors)


if __name__ == "__main__":
    tap.main(globals())
