# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library and programs that pip installs in this folder, and the commands that start them.

It is apart from `cudapipe`, so that the commands need no PyGObject.
"""

import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

_ROOT = Path(__file__).resolve().parent
LIBRARIES = _ROOT / "lib"

# Where NVIDIA's wheels for CUDA 13 and 12 put NVRTC. PyTorch brings one of them.
_NVRTC_FOLDERS = ("nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib")


def _append_to(variable: str, folders: Iterable[Path]) -> None:
    known = os.environ.get(variable, "").split(os.pathsep)
    if path := os.pathsep.join(filter(None, dict.fromkeys([*known, *map(str, folders)]))):
        os.environ[variable] = path


def offer_nvrtc() -> None:
    """Lets the library find any NVRTC that pip has installed."""
    folders = [Path(site, name) for site in sys.path if site for name in _NVRTC_FOLDERS]
    # conda's is here.
    folders.append(Path(sys.prefix, "lib"))
    _append_to("CUDAPIPE_NVRTC_PATH", (each for each in folders if any(each.glob("libnvrtc.so*"))))


def _use_own_registry() -> None:
    """In the usual one, our `cudaupload` would displace the stock one for other programs too."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    usual = os.environ.get("GST_REGISTRY", f"{cache}/gstreamer-1.0/registry")
    usual = os.environ.pop("GST_REGISTRY_1_0", usual)
    os.environ["GST_REGISTRY"] = (
        usual if ".cudapipe" in Path(usual).suffixes else f"{usual}.cudapipe"
    )


def _become(*command: str) -> NoReturn:
    offer_nvrtc()
    _append_to("GST_PLUGIN_PATH", [LIBRARIES / "gstreamer-1.0"])
    _use_own_registry()
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"Cannot run {command[0]}: {error.strerror}")


def run_command() -> NoReturn:
    _become(str(_ROOT / "bin/cudapipe"), *sys.argv[1:])


def run_emulated() -> NoReturn:
    _become(str(_ROOT / "bin/cudapipe-emulate"), *sys.argv[1:])


def run_with_elements() -> NoReturn:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit("Usage: cudapipe-run COMMAND [ARGUMENT...]\nRuns COMMAND with our elements.")
    _become(*sys.argv[1:])
