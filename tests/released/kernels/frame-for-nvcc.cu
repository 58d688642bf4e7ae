/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* frame.cu, with what a kernel that is built by nvcc has to write for itself. */
#include <cudapipe/kernel.cuh>

struct Params {
  int first;
  bool enabled;
  float4 tint;
  float gain;
  int mode;
  Matrix turn;
  Image picture;
  int after_image;
  Lut table;
  int after_table;
  Regions regions;
  int after_regions;
  unsigned *boxes;
  int last;
};
CUDAPIPE_EXPORT_KERNEL ("//!param int first = 12345\n"
                        "//!param bool enabled = true\n"
                        "//!param color tint = 0x80ff4020\n"
                        "//!param float gain = 0.5 [0, 1]\n"
                        "//!param enum mode = best [fast, best]\n"
                        "//!param matrix turn = <1,2,3, 4,5,6, 7,8,9>\n"
                        "//!image picture = picture.png\n"
                        "//!param int after_image = 23456\n"
                        "//!lut table = table.cube\n"
                        "//!param int after_table = 34567\n"
                        "//!regions\n"
                        "//!param int after_regions = 45678\n"
                        "//!result unsigned boxes\n"
                        "//!param int last = 56789\n"
                        "//!formats I420 NV12\n"
                        "//!block 4 2\n"
                        "//!span 2 2\n"
                        "//!shared 32\n")

#include "frame.cu"
