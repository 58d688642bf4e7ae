# SPDX-License-Identifier: LGPL-2.1-or-later
"""convert, crop and draw from Python. api-converter.c holds their pixels to the reference."""

import struct
import sys
import types

from arrays import FLOAT32, Consumed, Produced, enter_primary_context, new_stream, read
from streams import noise, one_frame, video
from tap import main, raises

import cudapipe
from cudapipe.library import Cudapipe

WIDTH, HEIGHT = 16, 12
PIXELS = noise(WIDTH * HEIGHT * 3)
enter_primary_context()


def picture():
    return Produced(PIXELS, (HEIGHT, WIDTH, 3))


def part(left, top, right, bottom):
    rows = range(top, bottom)
    return b"".join(PIXELS[3 * (y * WIDTH + left) : 3 * (y * WIDTH + right)] for y in rows)


def cut(frames, boxes, **keywords):
    return cudapipe.crop(frames, boxes, size=(4, 2), dtype="uint8", layout="NHWC", **keywords)


def test_convert_takes_an_array_that_is_still_being_written():
    stream = new_stream()
    result = cudapipe.convert(picture(), crop_left=2, crop_right=10, crop_top=5, stream=stream)
    assert (result.format, result.width, result.height) == ("RGB", 4, 7)
    assert Consumed(result, new_stream()).tobytes() == part(2, 5, 6, 12)


def test_convert_with_no_size_leaves_wide_pixels_alone():
    frame = one_frame(PIXELS, video("RGB", WIDTH, HEIGHT) + ",pixel-aspect-ratio=2/1")
    result = cudapipe.convert(frame)
    assert Consumed(result).tobytes() == PIXELS
    assert result.caps.get_structure(0).get_fraction("pixel-aspect-ratio")[1:] == (2, 1)


def test_convert_fills_part_of_a_wall_and_nothing_else():
    pitch = 3 * 40
    tile = Produced(bytes(pitch * HEIGHT), (HEIGHT, WIDTH, 3), (pitch, 3, 1))
    frame = one_frame(PIXELS, video("RGB", WIDTH, HEIGHT))
    stream = new_stream()
    assert cudapipe.convert(frame, size=(WIDTH, HEIGHT), out=tile, stream=stream).format == "RGB"
    expected = b"".join(part(0, y, WIDTH, y + 1).ljust(pitch, b"\0") for y in range(HEIGHT))
    assert read(tile.pointer, pitch * HEIGHT, stream) == expected
    Cudapipe.wait_for_cleanup()
    assert tile.released


def test_the_default_stream_is_pytorchs_current_one():
    asked, stream = [], new_stream()
    array = picture()
    export = array.__dlpack__
    array.__dlpack__ = lambda *, stream: (asked.append(stream), export(stream=stream))[1]
    current = types.SimpleNamespace(cuda_stream=stream)
    cuda = types.SimpleNamespace(is_initialized=lambda: True, current_stream=lambda device: current)
    real = sys.modules.get("torch")
    sys.modules["torch"] = types.SimpleNamespace(cuda=cuda)
    try:
        assert Consumed(cudapipe.convert(array)).tobytes() == PIXELS
    finally:
        sys.modules["torch"] = real
    assert asked == [stream]


def test_crop_takes_boxes_from_the_gpu_or_the_host():
    rows = [(1, 3, 4, 7, 6), (0, 0, 0, 4, 2), (2, 0, 0, 4, 2)]
    on_gpu = Produced(struct.pack("15f", *sum(rows, ())), (3, 5), type=FLOAT32)
    frames = [picture(), one_frame(PIXELS, video("RGB", WIDTH, HEIGHT))]
    for boxes in (on_gpu, rows):
        crops = Consumed(cut(frames, boxes, stream=new_stream()))
        assert crops.shape == (3, 2, 4, 3)
        assert crops.tobytes() == part(3, 4, 7, 6) + part(0, 0, 4, 2) + bytes(24)
    moved = cut(frames[1], [(0, 1, 0, 5, 0, 1, 7)])
    assert Consumed(moved).tobytes() == part(5, 7, 9, 9)


def test_no_boxes_give_no_rows_and_plain_copies():
    frame = one_frame(PIXELS, video("RGB", WIDTH, HEIGHT))
    for boxes in ([], Produced(bytes(4), (0, 5), type=FLOAT32)):
        for versioned in (True, False):
            assert Consumed(cut(frame, boxes), versioned=versioned).shape == (0, 2, 4, 3)
        (copy,) = cudapipe.draw(frame, boxes, classes=[])
        assert Consumed(copy).tobytes() == PIXELS


def test_draw_hides_by_name_on_a_copy_or_in_place():
    stripes = bytes([40, 40, 40, 200, 200, 200]) * (32 * 32)
    frame = one_frame(stripes, video("RGB", 64, 32))
    keywords = {"classes": [1], "names": ["person", "face"], "hide": ["face"], "text_size": 0}
    (shown,) = cudapipe.draw([frame], [(0, 0, 0, 64, 32)], **keywords)
    hidden = Consumed(shown).tobytes()
    assert all(abs(value - 120) <= 8 for value in hidden)
    assert Consumed(frame).tobytes() == stripes
    assert shown.pts == frame.pts

    array = Produced(stripes, (32, 64, 3))
    cudapipe.draw(array, [(0, 0, 0, 64, 32)], out=array, **keywords)
    assert read(array.pointer, len(stripes), 1) == hidden
    with raises(cudapipe.Error, "Something else holds"):
        cudapipe.draw(frame, [(0, 0, 0, 64, 32)], out=frame)
    del shown
    Cudapipe.wait_for_cleanup()


def test_hiding_leaves_no_detail_in_a_box_of_any_size():
    width, height = 96, 80
    places = [(x, y) for y in range(height) for x in range(width)]
    checks = b"".join(bytes([200 if (x // 3 + y // 3) % 2 else 40] * 3) for x, y in places)
    frame = one_frame(checks, video("RGB", width, height))
    # The last two end at the frame's edge, and what lies beyond it must not darken them.
    boxes = [(0, 0, 6, 6), (9, 1, 29, 25), (0, 30, 40, 48), (48, 2, 96, 66), (84, 68, 96, 80)]
    (shown,) = cudapipe.draw(frame, [(0, *box) for box in boxes], hide=[0])
    for (x, y), before, after in zip(
        places, checks[::3], Consumed(shown).tobytes()[::3], strict=True
    ):
        is_hidden = any(x1 <= x < x2 and y1 <= y < y2 for x1, y1, x2, y2 in boxes)
        assert abs(after - 120) <= 8 if is_hidden else after == before, (x, y, after)


def test_mistakes_are_named():
    frame = one_frame(PIXELS, video("RGB", WIDTH, HEIGHT))
    box, tile = [(0, 0, 0, 4, 4)], picture()
    for kind, words, call in [
        (ValueError, "size is a width", lambda: cudapipe.convert(frame, size=(0, 4))),
        (ValueError, "format cannot be", lambda: cudapipe.convert(frame, format="RGB,width=1")),
        (cudapipe.Error, "not supported", lambda: cudapipe.convert(frame, format="RBG")),
        (ValueError, "dtype must be", lambda: cudapipe.convert(frame, dtype="int8")),
        (cudapipe.Error, "no option methd", lambda: cudapipe.convert(frame, methd="area")),
        (cudapipe.Error, "leave nothing", lambda: cudapipe.convert(frame, crop_left=99)),
        (cudapipe.Error, "the caps need", lambda: cudapipe.convert(frame, size=(8, 8), out=tile)),
        (TypeError, "supports DLPack", lambda: cudapipe.convert(PIXELS)),
        (ValueError, "at least one frame", lambda: cut([], box)),
        (cudapipe.Error, "5 or 7 numbers", lambda: cut(frame, [(0, 0, 4, 4)])),
        (ValueError, "as many numbers", lambda: cut(frame, [*box, (0, 1)])),
        (ValueError, "not one of the names", lambda: cudapipe.draw(frame, box, hide=["face"])),
        (ValueError, "nothing would be hidden", lambda: cudapipe.draw(frame, box, hide=[1])),
        (TypeError, "a string for each", lambda: cudapipe.draw(frame, box, names=[None, "car"])),
        (ValueError, "one class for each", lambda: cudapipe.draw(frame, box, classes=[])),
        (cudapipe.Error, "one class for each", lambda: cudapipe.draw(frame, box, classes=[0, 1])),
    ]:
        with raises(kind, words):
            call()


main(globals())
