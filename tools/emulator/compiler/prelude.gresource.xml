<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe-emulator/prelude">
    <file>abi.h</file>
    <file>intrinsics.cuh</file>
    <file>math.cuh</file>
    <file>prelude.cuh</file>
    <file>threads.cuh</file>
    <file>vectors.cuh</file>
  </gresource>
</gresources>
