# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds objects in many videos, names each with a second model, hides people, and saves a wall."""

import argparse
import math

import torch
from torchvision import models

import cudapipe

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sources", nargs="+", help="files or URIs")
parser.add_argument("--output", default="wall.mkv")
parser.add_argument("--random-weights", action="store_true", help="download nothing")
arguments = parser.parse_args()

weights, least_score = (None, 0.0) if arguments.random_weights else ("DEFAULT", 0.3)
detect = models.detection.ssdlite320_mobilenet_v3_large(
    weights=weights, weights_backbone=None, detections_per_img=4, score_thresh=least_score
)
detect, classify = detect.cuda().eval(), models.resnet18(weights=weights).cuda().eval()
names = [*models.ResNet18_Weights.DEFAULT.meta["categories"], "person"]
mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

side = math.ceil(math.sqrt(len(arguments.sources)))
wall = torch.zeros(side * 180, side * 320, 3, dtype=torch.uint8, device="cuda")
tiles = [tile for strip in wall.split(180) for tile in strip.split(320, dim=1)]
video = cudapipe.Pipeline(
    "appsrc block=true ! cudapipedownload ! jpegenc ! matroskamux ! filesink name=file"
)
video["file"].set_property("location", arguments.output)

with cudapipe.Sources(arguments.sources, size=(320, 320)) as cameras, video, torch.no_grad():
    for number, batch in enumerate(cameras):
        found = detect(list(torch.from_dlpack(batch)[: len(batch)]))
        rows = []
        for row, (each, letterbox) in enumerate(zip(found, batch.letterboxes, strict=True)):
            x, y = letterbox.to_input(each["boxes"].T[0::2], each["boxes"].T[1::2])
            rows.append(torch.stack([torch.full_like(x[0], row), x[0], y[0], x[1], y[1]], dim=1))
        boxes = torch.cat(rows)

        crops = cudapipe.crop(batch.frames, boxes, size=(224, 224), mean=mean, std=std)
        classes = classify(torch.from_dlpack(crops)).argmax(1)
        classes[torch.cat([each["labels"] for each in found]) == 1] = names.index("person")

        shown = cudapipe.draw(batch.frames, boxes, classes=classes, names=names, hide=["person"])
        for source, frame in zip(batch.sources, shown, strict=True):
            cudapipe.convert(frame, size=(320, 180), format="RGB", out=tiles[source])
        video.push(wall.clone(), pts=number * 40_000_000)
    video.end()
    video.wait()
