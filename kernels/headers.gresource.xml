<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/cudapipe/headers">
    <file>entry-check.cuh</file>
    <file>kernel.cuh</file>
  </gresource>
</gresources>
