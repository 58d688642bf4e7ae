<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/headers">
    <file>entry-check.cuh</file>
    <file>kernel.cuh</file>
    <file>math.cuh</file>
    <file>results.cuh</file>
    <file>std/assert.h</file>
    <file>std/float.h</file>
    <file>std/limits.h</file>
    <file>std/math.h</file>
    <file>std/stdbool.h</file>
    <file>std/stddef.h</file>
    <file>std/stdint.h</file>
    <file>std/stdio.h</file>
    <file>std/stdlib.h</file>
    <file>std/string.h</file>
  </gresource>
</gresources>
