#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures the brightness of each clip in a folder, on all the GPUs of a Ray cluster.

Every node needs cudapipe and PyTorch, and must see the folder at the same path.
"""

import argparse
import sys
from pathlib import Path

import ray
from ray.util import ActorPool
from tqdm import tqdm

CLIPS_AT_ONCE = 8


@ray.remote(num_gpus=1)
class Worker:
    """Ray shows it one GPU, which all its clips share."""

    def __init__(self) -> None:
        import cudapipe

        self.failures: dict[int, str] = {}
        self.sources = cudapipe.Sources(
            [],
            size=(64, 64),
            batch_size=CLIPS_AT_ONCE,
            add_borders=False,
            errors=lambda error: self.failures.update({error.source: error.cause}),
        )

    def measure(self, clips: list[str]) -> dict[str, float | str]:
        """Gives each clip's mean level from 0 to 1, or why it failed."""
        import torch

        ids = {self.sources.add(clip): clip for clip in clips}
        levels: dict[int, list[float]] = {source: [] for source in ids}
        for batch in self.sources:
            # A model would go here.
            means = torch.from_dlpack(batch).mean(axis=(1, 2, 3)).tolist()
            for source, mean in zip(batch.sources, means, strict=False):
                levels[source].append(mean)
        results: dict[str, float | str] = {}
        for source, clip in ids.items():
            self.sources.remove(source)
            if source in self.failures or not levels[source]:
                results[clip] = self.failures.pop(source, "it has no frames")
            else:
                results[clip] = sum(levels[source]) / len(levels[source])
        return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    clips = sorted(str(path.resolve()) for path in options.folder.iterdir() if path.is_file())

    ray.init()
    n_gpus = int(ray.cluster_resources().get("GPU", 0))
    if n_gpus == 0:
        sys.exit("The Ray cluster has no GPU.")
    pool = ActorPool([Worker.remote() for _ in range(n_gpus)])  # type: ignore[attr-defined]
    n_groups = min(max(n_gpus, -(-len(clips) // CLIPS_AT_ONCE)), len(clips))
    groups = [clips[first::n_groups] for first in range(n_groups)]

    n_failed = 0
    with tqdm(total=len(clips), unit="clip") as progress:
        for results in pool.map_unordered(
            lambda worker, group: worker.measure.remote(group), groups
        ):
            for clip, result in results.items():
                n_failed += isinstance(result, str)
                progress.write(
                    f"{clip}: failed: {result}"
                    if isinstance(result, str)
                    else f"{clip}: {result:.2f}"
                )
            progress.update(len(results))
    return 1 if n_failed else 0


if __name__ == "__main__":
    sys.exit(main())
