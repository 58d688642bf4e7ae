<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/effects">
    <file>balance.cu</file>
    <file>bilateral.cu</file>
    <file>blur.cu</file>
    <file>chromakey.cu</file>
    <file>denoise.cu</file>
    <file>gamma.cu</file>
    <file>grayscale.cu</file>
    <file>histogram.cu</file>
    <file>invert.cu</file>
    <file>lut3d.cu</file>
    <file>median.cu</file>
    <file>overlay.cu</file>
    <file>pixelate.cu</file>
    <file>sharpen.cu</file>
    <file>sobel.cu</file>
    <file>undistort.cu</file>
    <file>warp.cu</file>
  </gresource>
</gresources>
