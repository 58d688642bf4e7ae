<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe-emulator/prelude">
    <file>abi.h</file>
    <file>intrinsics.cuh</file>
    <file>math.cuh</file>
    <file>prelude.cuh</file>
    <file>simd.cuh</file>
    <file>threads.cuh</file>
    <file>vectors.cuh</file>
  </gresource>
  <gresource prefix="/cudapipe-emulator/prelude/include">
    <file alias="cooperative_groups.h">include/cooperative_groups.h</file>
    <file alias="cuda_fp16.h">include/cuda_fp16.h</file>
    <file alias="cuda_runtime.h">include/cuda_runtime.h</file>
  </gresource>
</gresources>
