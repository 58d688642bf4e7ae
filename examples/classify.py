# SPDX-License-Identifier: LGPL-2.1-or-later
"""Classifies each frame of an H.264 file with a torchvision model. No frame leaves the GPU."""

import argparse
import sys

import torch
from torchvision.models import ResNet18_Weights, resnet18

import cudapipe

PIPELINE = """
    filesrc name=file ! parsebin ! h264parse ! nvh264dec ! video/x-raw(memory:CUDAMemory)
    ! cudaprocess add-borders=true mean="<0.485,0.456,0.406>" std="<0.229,0.224,0.225>"
    ! other/tensors(memory:CUDAMemory),types=float16,dimensions=224:224:3:1
    ! appsink sync=false
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    arguments = parser.parse_args()

    weights = ResNet18_Weights.DEFAULT
    model = resnet18(weights=None if arguments.random_weights else weights).cuda().half().eval()

    with cudapipe.Pipeline(PIPELINE) as pipeline, torch.inference_mode():
        pipeline["file"].set_property("location", arguments.video)
        scores = [model(torch.from_dlpack(frame)) for frame in pipeline]

    if not scores or not torch.cat(scores).isfinite().all():
        sys.exit("The model gave no usable scores.")
    for number, label in enumerate(torch.cat(scores).argmax(1).tolist()):
        print(f"frame {number}: {weights.meta['categories'][label]}")


if __name__ == "__main__":
    try:
        main()
    except cudapipe.Error as error:
        sys.exit(str(error))
