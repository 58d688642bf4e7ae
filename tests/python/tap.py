# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a module's test_ functions and reports them as TAP. Arguments are patterns that select some.

Importing this skips the whole program if the bindings or a CUDA driver are missing.
"""

import contextlib
import ctypes
import faulthandler
import fnmatch
import subprocess
import sys
import traceback
from pathlib import Path
from unittest import SkipTest

SOURCE_DIR = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 300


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


def main(namespace):
    names = [
        name
        for name in namespace
        if name.startswith("test_") and any(fnmatch.fnmatch(name, p) for p in sys.argv[1:] or "*")
    ]
    failed = False
    for number, name in enumerate(names, 1):
        faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
        try:
            namespace[name]()
            print(f"ok {number} {name}", flush=True)
        except SkipTest as reason:
            print(f"ok {number} {name} # SKIP {reason}", flush=True)
        except Exception:
            traceback.print_exc()
            print(f"not ok {number} {name}", flush=True)
            failed = True
    print(f"1..{len(names)}")
    sys.exit(failed)
