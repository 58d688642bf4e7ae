# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lays NVIDIA's wheels out like a CUDA Toolkit, with links in the folder that is given."""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

PARTS = {"nvidia-cuda-runtime-cu12": "cuda_runtime", "nvidia-cuda-nvrtc-cu12": "cuda_nvrtc"}


def main() -> None:
    toolkit = Path(sys.argv[1])
    shutil.rmtree(toolkit, ignore_errors=True)
    for wheel, part in PARTS.items():
        root = Path(str(distribution(wheel).locate_file(f"nvidia/{part}")))
        for source in root.glob("*/[!_]*"):
            link = toolkit / source.relative_to(root)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)


if __name__ == "__main__":
    main()
