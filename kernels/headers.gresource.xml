<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/headers">
    <file>block.cuh</file>
    <file>color.cuh</file>
    <file>demosaic.cuh</file>
    <file>direct.cuh</file>
    <file>entry-check.cuh</file>
    <file>fixed.cuh</file>
    <file>format.cuh</file>
    <file>gather.cuh</file>
    <file>generic.cu</file>
    <file>kernel.cuh</file>
    <file>pack.cuh</file>
    <file>periodic.cuh</file>
    <file>recipe.cuh</file>
    <file>specialised.cuh</file>
    <file>store.cuh</file>
    <file>tiled.cuh</file>
  </gresource>
</gresources>
