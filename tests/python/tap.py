# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the Python package share.

Importing this skips the whole program if the bindings or a CUDA driver are missing.
"""

import contextlib
import ctypes
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest as SkipTest

from cases import TIMEOUT_SECONDS
from cases import main as main

SOURCE_DIR = Path(__file__).resolve().parents[2]


def skip_all(reason):
    print(f"ok 1 {Path(sys.argv[0]).stem} # SKIP {reason}\n1..1")
    sys.exit()


try:
    import gi

    gi.require_version("Cudapipe", "1.0")
except (ImportError, ValueError):
    skip_all("needs PyGObject and the Cudapipe typelib")
try:
    libcuda = ctypes.CDLL("libcuda.so.1")
except OSError:
    skip_all("there is no CUDA driver; use cudapipe-emulate")

on_emulator = hasattr(libcuda, "cudapipe_emulator_get_count")


def require_element(factory):
    from cudapipe.library import Gst

    if not Gst.ElementFactory.find(factory):
        raise SkipTest(f"needs the element {factory}")


@contextlib.contextmanager
def raises(kind, *parts):
    try:
        yield
    except kind as error:
        assert all(part in str(error) for part in parts), str(error)
    else:
        raise AssertionError(f"no {kind.__name__}")


def run_python(*arguments, status=0):
    """Runs a fresh interpreter that can import the modules here, and gives all that it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_SECONDS / 2,
    )
    assert done.returncode == status, f"status {done.returncode}: {done.stdout}"
    return done.stdout
