# SPDX-License-Identifier: LGPL-2.1-or-later
"""Ctrl-C, fork and exit at awkward moments. Each scene runs in an interpreter of its own."""

import contextlib
import ctypes
import os
import signal
import sys
import tempfile
import threading
import time

import arrays
import tap
from arrays import Consumed, Produced
from streams import ON_GPU, UPLOAD, noise, one_frame, video
from tap import raises

import cudapipe
from cudapipe.library import Gst

GRAY = video("GRAY8", 64, 8)
ENDLESS = f"videotestsrc ! video/x-raw,format=RGBA,width=16,height=8 ! {UPLOAD}"
# Only a hang takes this long, and then the alarm ends the process.
PATIENCE_SECONDS = 120


def run_scene(scene, *arguments, status=0):
    code = (
        f"import signal, arrays, process_life; signal.alarm({PATIENCE_SECONDS});"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"arrays.enter_primary_context(); process_life.{scene.__name__}(*{arguments})"
    )
    printed = tap.run_python("-W", "ignore::DeprecationWarning", "-c", code, status=status)
    assert status < 0 or not printed, printed


def press_ctrl_c_soon():
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()


@contextlib.contextmanager
def interrupted():
    with raises(KeyboardInterrupt):
        press_ctrl_c_soon()
        yield


@contextlib.contextmanager
def held_up(pad):
    """Keeps the pad's streaming thread busy in a way that no flush ends."""
    entered, released = threading.Event(), threading.Event()

    def hold(*unused):
        entered.set()
        released.wait()
        return Gst.PadProbeReturn.REMOVE

    pad.add_probe(Gst.PadProbeType.BUFFER, hold)
    entered.wait()
    yield
    released.set()


def interrupt_a_push():
    frames = [one_frame(noise(512, seed), GRAY) for seed in range(20)]
    for limit in ("max-buffers=2", "max-bytes=1"):
        with cudapipe.Pipeline(f"appsrc block=true {limit} ! appsink sync=false") as pipeline:
            pushed = 0
            with interrupted():
                for frame in frames:
                    pipeline.push(frame)
                    pushed += 1
            pipeline.end()
            got = [Consumed(frame).tobytes() for frame in pipeline]
            assert got == [noise(512, seed) for seed in range(pushed)]


def test_ctrl_c_in_a_blocked_push():
    run_scene(interrupt_a_push)


def interrupt_reading_seeking_and_closing():
    with cudapipe.Pipeline("videotestsrc ! valve drop=true ! appsink") as pipeline:
        for blocks in (lambda: pipeline.duration, pipeline.wait, lambda: list(pipeline)):
            with interrupted():
                blocks()
    for blocks in (lambda pipeline: pipeline.seek(0), cudapipe.Pipeline.close):
        with cudapipe.Pipeline("videotestsrc name=source ! fakesink") as pipeline:
            pipeline.start()
            pipeline.gst.get_state(Gst.CLOCK_TIME_NONE)
            with held_up(pipeline["source"].get_static_pad("src")), interrupted():
                blocks(pipeline)


def test_ctrl_c_while_reading_seeking_and_closing():
    run_scene(interrupt_reading_seeking_and_closing)


def interrupt_a_start():
    """Opening a FIFO blocks until it has a writer."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(fifo := f"{folder}/fifo")
        with interrupted(), cudapipe.Pipeline(f"filesrc location={fifo} ! fakesink") as pipeline:
            pipeline.start()


def test_ctrl_c_in_a_start_that_never_ends():
    run_scene(interrupt_a_start)


def interrupt_a_wait_for_the_gpu():
    array, gate = Produced(noise(512), (8, 64)), ctypes.create_string_buffer(64)
    libc = ctypes.CDLL(None)
    libc.sem_init(gate, 0, 0)
    arrays.cuda("cuLaunchHostFunc", array.stream, libc.sem_wait, gate)
    frame = cudapipe.Frame(cudapipe.wrap(array))
    with interrupted():
        frame.wait()
    libc.sem_post(gate)
    frame.wait()
    assert Consumed(frame).tobytes() == noise(512)


def test_ctrl_c_in_a_wait_for_the_gpu():
    run_scene(interrupt_a_wait_for_the_gpu)


def fork_and_exit(check_in_child=lambda: None):
    child = os.fork()
    if child == 0:
        signal.alarm(PATIENCE_SECONDS)
        check_in_child()
        sys.exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


def fork_while_playing():
    white = ENDLESS.replace("videotestsrc", "videotestsrc pattern=white")
    with cudapipe.Pipeline(f"{white} ! appsink sync=false") as pipeline:
        frames = iter(pipeline)
        held = [next(frames), Consumed(next(frames)), cudapipe.wrap(Produced(noise(512), (8, 64)))]

        def use_it():
            for use in (pipeline.start, lambda: next(frames), lambda: list(pipeline)):
                with raises(cudapipe.Error, "fork"):
                    use()

        for _ in range(5):
            fork_and_exit(use_it)
            assert Consumed(next(frames)).tobytes() == held[1].tobytes() == b"\xff" * 512
    fork_and_exit()


def test_a_forked_child_exits_and_leaves_the_parent_playing():
    run_scene(fork_while_playing)


def leave_during_a_compile(how, delay):
    # No cache has this kernel.
    kernel = (
        f"__device__ float4 pixel (float4 c, Position at, Params p) {{ c.x = {time.time_ns()}.f;"
        " return c; }"
    )
    pipeline = cudapipe.Pipeline(f"{ENDLESS} ! cudaprocess name=p ! {ON_GPU} ! fakesink")
    pipeline["p"].set_property("kernel-source", kernel)
    pipeline.start()
    time.sleep(delay)
    if how == "fork":
        fork_and_exit()
    if how == "ctrl-c":
        press_ctrl_c_soon()
        pipeline.wait()
    sys.exit(3)


def test_exit_fork_and_ctrl_c_during_a_compile():
    run_scene(leave_during_a_compile, "exit", 0.1, status=3)
    run_scene(leave_during_a_compile, "fork", 0.1, status=3)
    run_scene(leave_during_a_compile, "ctrl-c", 0, status=-signal.SIGINT)


def exit_while_threads_work():
    pipeline = cudapipe.Pipeline("appsrc block=true max-buffers=1 ! appsink sync=false")
    frame, busy = one_frame(noise(512), GRAY), threading.Event()

    def push():
        with contextlib.suppress(cudapipe.Error):
            while True:
                pipeline.push(frame)

    def read():
        for each in pipeline:
            each.wait()
            busy.set()

    for work in (push, read):
        threading.Thread(target=work, daemon=True).start()
    busy.wait()
    sys.exit(3)


def test_exit_while_other_threads_push_and_read():
    run_scene(exit_while_threads_work, status=3)


if __name__ == "__main__":
    tap.main(globals())
