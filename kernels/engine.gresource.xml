<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/headers">
    <file>pass/block.cuh</file>
    <file>pass/color.cuh</file>
    <file>pass/fixed.cuh</file>
    <file>pass/format.cuh</file>
    <file>pass/generic.cu</file>
    <file>pass/pack.cuh</file>
    <file>pass/recipe.cuh</file>
    <file>pass/specialised.cuh</file>
    <file>pass/store.cuh</file>
    <file>samplers/demosaic.cuh</file>
    <file>samplers/direct.cuh</file>
    <file>samplers/gather.cuh</file>
    <file>samplers/periodic.cuh</file>
    <file>samplers/tiled.cuh</file>
  </gresource>
</gresources>
