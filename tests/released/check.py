# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds a build against the last release, from the list and the files stored here. Prints TAP.

Meson names the build and the two helper programs in the environment. `renew` makes the files.
"""

import ctypes
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import SkipTest

import cases
import surface
from surface import output_of

HERE = Path(__file__).resolve().parent
KERNELS = HERE / "kernels"
BUILD = surface.Build(Path(os.environ["BUILD_DIR"]))
ELEMENTS, PLAY = os.environ["ELEMENTS_PROGRAM"], os.environ["PLAY_PROGRAM"]
RELEASED = (HERE / "surface.txt").read_text().splitlines()
COMPUTE_CAPABILITY_MAJOR = 75


@functools.cache
def current_facts():
    return set(surface.list_all(BUILD, ELEMENTS))


def still_holds(fact):
    if fact in current_facts():
        return True
    if fact.startswith("caps "):
        return subprocess.run([ELEMENTS, "takes", *fact.split(" ", 3)[1:]]).returncode == 0
    if match := re.fullmatch(r"(.* ranges) (\S+) (\S+)", fact):
        ranges = [line.split()[-2:] for line in current_facts() if line.startswith(match[1])]
        return any(float(a) <= float(match[2]) and float(b) >= float(match[3]) for a, b in ranges)
    return False


def hold(pattern):
    facts = [fact for fact in RELEASED if re.match(pattern, fact)]
    lost = [fact for fact in facts if not still_holds(fact)]
    assert facts and not lost, "\n  ".join(["These were released, and no longer hold:", *lost])


def test_symbols_and_variables():
    hold("library ")


def test_headers():
    hold("header ")


def test_elements():
    hold("element ")


def test_caps():
    hold("caps (?!.*GLMemory)")


def test_gl_caps():
    if os.environ["HAVE_GL"] != "1":
        raise SkipTest("built without OpenGL")
    hold("caps .*GLMemory")


def test_effects():
    hold("effect ")


def test_python_names():
    hold("python ")


def test_typelib():
    if not BUILD.find(r"\.gir$"):
        raise SkipTest("built without the typelib")
    hold("typelib ")


def test_the_command():
    hold("command ")
    assert output_of(BUILD.command, "--version").startswith("cudapipe ")
    assert output_of(BUILD.command, "-h").startswith("Usage")
    assert "sigma" in output_of(BUILD.command, "effects", "blur")


def test_the_command_compiles():
    real = dict(os.environ)
    if "emulated" in real.get("GST_CUDA_NVRTC_LIBNAME", ""):
        del real["GST_CUDA_NVRTC_LIBNAME"], real["LD_LIBRARY_PATH"]
    with tempfile.TemporaryDirectory() as folder:
        for words in [
            ["check", "--arch", "90", *(KERNELS / f"{name}.cu" for name in ("pixel", "filter"))],
            ["compile", "--arch", "90", KERNELS / "frame.cu", "-o", "frame.cubin"],
            ["compile", KERNELS / "in-place.cu", "--output", "in-place.ptx"],
        ]:
            done = subprocess.run(
                [BUILD.command, *words], cwd=folder, env=real, capture_output=True, text=True
            )
            if "Compiling a kernel needs NVRTC" in done.stderr:
                raise SkipTest("needs the real NVRTC")
            assert done.returncode == 0, done.stderr
        assert sorted(os.listdir(folder)) == ["frame.cubin", "in-place.ptx"]


def test_a_source_for_nvcc_compiles_with_the_installed_header():
    if not shutil.which("nvcc"):
        raise SkipTest("needs nvcc")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "cudapipe").mkdir()
        for header in BUILD.find(r"\.cuh$"):
            shutil.copy(header, Path(folder) / "cudapipe")
        for name in ("picture.png", "map.pfm", "table.cube"):
            shutil.copy(KERNELS / name, folder)
        made = Path(folder) / "frame.ptx"
        output_of("nvcc", "-ptx", "-I", folder, KERNELS / "frame-for-nvcc.cu", "-o", made)
        check_opens(made)


@functools.cache
def load_driver():
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise SkipTest("there is no CUDA driver; use cudapipe-emulate") from None


def check_pixels(kernel, stored):
    """Results must be the same. A sample may be one code off, as a GPU rounds otherwise."""
    load_driver()
    played = output_of(PLAY, stored.suffixes[0][1:], kernel).splitlines()
    wanted = stored.read_text().splitlines()
    for number, (got, want) in enumerate(zip(played, wanted, strict=True), 1):
        same = got == want or (
            want[0].isdigit()
            and all(
                abs(int(a) - int(b)) <= 1 for a, b in zip(got.split(), want.split(), strict=True)
            )
        )
        assert same, f"{stored.name}:{number} is\n{want}\nbut {kernel.name} gives\n{got}"


def check_opens(kernel):
    said = output_of(BUILD.command, "check", kernel)
    assert "a precompiled frame kernel" in said and "result boxes" in said, said


def require_a_gpu_for(kernel):
    driver = load_driver()
    if hasattr(driver, "cudapipe_emulator_get_count"):
        raise SkipTest("needs a GPU")
    major, version = ctypes.c_int(), ctypes.c_int()
    assert driver.cuInit(0) == 0
    assert driver.cuDeviceGetAttribute(ctypes.byref(major), COMPUTE_CAPABILITY_MAJOR, 0) == 0
    assert driver.cuDriverGetVersion(ctypes.byref(version)) == 0
    toolkit = re.search(r"release (\d+)\.(\d+)", kernel.with_suffix(".ptx").read_text())
    if version.value < int(toolkit[1]) * 1000 + int(toolkit[2]) * 10:
        raise SkipTest(f"needs a driver for CUDA {toolkit[1]}.{toolkit[2]}")
    if kernel.suffix != ".ptx" and major.value != 9:
        raise SkipTest("needs a GPU of compute capability 9")


def check_runs(kernel):
    require_a_gpu_for(kernel)
    check_pixels(kernel, HERE / "pixels/frame.NV12.txt")


def list_file_cases():
    for stored in sorted(HERE.glob("pixels/*.txt")):
        source = KERNELS / (stored.name.partition(".")[0] + ".cu")
        yield (
            f"test_{source.name}_gives_its_pixels",
            functools.partial(check_pixels, source, stored),
        )
    for suffix in ("ptx", "cubin", "fatbin"):
        kernels = sorted(KERNELS.glob(f"*.{suffix}"))
        assert kernels, f"no .{suffix} file is stored"
        for kernel in kernels:
            yield f"test_{kernel.name}_opens", functools.partial(check_opens, kernel)
            yield f"test_{kernel.name}_gives_its_pixels", functools.partial(check_runs, kernel)


if __name__ == "__main__":
    cases.main(globals() | dict(list_file_cases()))
