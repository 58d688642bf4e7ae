<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/headers">
    <file>graphics.cuh</file>
    <file>pass/abi.h</file>
    <file>pass/basics.cuh</file>
    <file>pass/block.cuh</file>
    <file>pass/color.cuh</file>
    <file>pass/common-formats.h</file>
    <file>pass/common.cu</file>
    <file>pass/entry.cuh</file>
    <file>pass/fixed.cuh</file>
    <file>pass/format.cuh</file>
    <file>pass/generic.cu</file>
    <file>pass/pack.cuh</file>
    <file>pass/recipe.cuh</file>
    <file>pass/store.cuh</file>
    <file>pass/weights.cu</file>
    <file>samplers/common-direct.cuh</file>
    <file>samplers/demosaic.cuh</file>
    <file>samplers/direct.cuh</file>
    <file>samplers/filter.cuh</file>
    <file>samplers/periodic.cuh</file>
    <file>samplers/tile-lines.cuh</file>
    <file>samplers/tile.cuh</file>
    <file>samplers/tiled.cuh</file>
  </gresource>
</gresources>
