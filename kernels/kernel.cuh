/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types that a kernel file sees. cudaprocess includes this by itself; only a kernel that is
 * compiled ahead of time has to. Precompiled kernels depend on these layouts, so a new interface
 * version may only add members at the end of Position and Frame. */
#pragma once

#define CUDAPIPE_KERNEL_INTERFACE 2

struct Position {
  int x, y;
  int width, height;
  float time;                 // the frame's stream time, in seconds
  unsigned index;             // frames since the element started
  int pass;                   // counts from 0 in a filter that declares several passes
  int primaries;              // ITU-T H.273 code: 1 is BT.709, 9 is BT.2020, 2 is unknown
  int transfer;               // ITU-T H.273 code: 1 is BT.709, 13 is sRGB, 16 is PQ, 18 is HLG
  unsigned long long time_ns; // the stream time in nanoseconds, which stays exact in a long stream
  int interlaced;             // the frame has two fields
  // 0 if the picture is a whole frame. Otherwise it is one field: 1 the top and 2 the bottom.
  int field;

  // The line of the frame that row y of the picture is, and the other way round.
  __device__ __forceinline__ int frame_y () const { return field ? 2 * y + field - 1 : y; }
  __device__ __forceinline__ float row_of (float line) const
  {
    return field ? 0.5f * (line - (field - 1)) : line;
  }
};

#ifdef CUDAPIPE_NATIVE_IMAGE
struct Image;
static __device__ __forceinline__ float4 cudapipe_native_at (const Image &image, int x, int y);
static __device__ __forceinline__ float4 cudapipe_native_sample (float x, float y);
static __device__ __forceinline__ bool cudapipe_native_patch (
    unsigned column, unsigned row, float4 (&pixels)[2][4]);
#endif

// R'G'B'A pixels, not premultiplied. An image that was given no file is 0x0 and must not be read.
struct Image {
  const char *rows;
  int pitch;
  int width, height;
  // Not 0 if the picture is still in the stream's format, and only `at`, `sample` and `patch` can
  // read it. That is never so in a precompiled kernel.
  int native;

  // The pixel at (x, y), clamped to the edge.
  __device__ __forceinline__ float4 at (int x, int y) const
  {
#ifdef CUDAPIPE_NATIVE_IMAGE
    if (native)
      return cudapipe_native_at (*this, x, y);
#endif
    const char *row = rows + (long long) max (0, min (y, height - 1)) * pitch;
    return __ldg ((const float4 *) row + max (0, min (x, width - 1)));
  }

  // Bilinear interpolation. Whole coordinates are pixel centres: sample (3, 4) is at (3, 4).
  __device__ __forceinline__ float4 sample (float x, float y) const
  {
#ifdef CUDAPIPE_NATIVE_IMAGE
    if (native)
      return cudapipe_native_sample (x, y);
#endif
    x = fminf (fmaxf (x, 0.0f), width - 1.0f);
    y = fminf (fmaxf (y, 0.0f), height - 1.0f);
    int left = (int) x, top = (int) y;
    return blend (blend (at (left, top), at (left + 1, top), x - left),
        blend (at (left, top + 1), at (left + 1, top + 1), x - left), y - top);
  }

  struct Patch {
    float4 pixels[2][4]; // row, column
  };

  // The 4x2 pixels from (4 * column, 2 * row), as `at` gives them. From a frame in the stream's
  // format, this is several times quicker than eight reads.
  __device__ __forceinline__ Patch patch (int column, int row) const
  {
    Patch found = {};

#ifdef CUDAPIPE_NATIVE_IMAGE
    if (native && cudapipe_native_patch (column, row, found.pixels))
      return found;
#endif
#pragma unroll
    for (int i = 0; i < 8; i++)
      found.pixels[i / 4][i % 4] = at (4 * column + i % 4, 2 * row + i / 4);
    return found;
  }

  // Writes a pixel, which must be inside. It is for a kept buffer that has no function. No other
  // thread of the same launch may read that pixel.
  __device__ __forceinline__ void set (int x, int y, float4 color) const
  {
    ((float4 *) (rows + (long long) y * pitch))[x] = color;
  }

private:
  static __device__ __forceinline__ float4 blend (float4 a, float4 b, float t)
  {
    return make_float4 (
        a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t, a.w + (b.w - a.w) * t);
  }
};

// A .cube file. A size is 0 where the file has no such table.
struct Lut {
  const float4 *entries; // size_1d entries, then size_3d cubed of them with red running fastest
  int size_1d, size_3d;
  float3 min_1d, max_1d; // the input values at the two ends of each table
  float3 min_3d, max_3d;
};

struct Matrix {
  float m[3][3]; // row, column
};

struct Box {
  int x, y, width, height;
};

// The buffer's regions of interest, in the coordinates of the picture that the effect sees.
struct Regions {
  const Box *boxes;
  int count;

  // The place of box i's label among those that follow //!regions, from 0. Any other gives -1.
  __device__ __forceinline__ int class_of (int i) const
  {
    return ((const int *) (boxes + count))[i];
  }
};

// A frame in its native layout, with planes in GStreamer's order.
struct Frame {
  unsigned char *planes[4];
  int pitches[4]; // in bytes
  int width, height;
  int format; // its place in the kernel's list of formats, from 0
  float time;
  unsigned index;
  int primaries, transfer;
  unsigned long long time_ns;
  int interlaced, field;
  // Whether a chroma sample lies on the first pixel of its group, and not in the group's middle.
  int cosited_x, cosited_y;
  // Takes a pixel's codes to R'G'B'. Each row has a factor for each component, and then an offset.
  float to_rgb[3][4];

  template <typename T = unsigned char> __device__ __forceinline__ T *row (int plane, int y) const
  {
    return (T *) (planes[plane] + (long long) y * pitches[plane]);
  }
};

// What a precompiled kernel says about itself. The first two members are the same in every
// interface version.
template <unsigned N> struct CudapipeKernelRecord {
  char magic[16];
  unsigned interface_version;
  unsigned params_size;
  unsigned declarations_size;
  char declarations[N];
};

// Goes once in a frame kernel that is compiled ahead of time, after its `struct Params`. The
// argument is a string literal with the kernel's declarations, one a line.
#define CUDAPIPE_EXPORT_KERNEL(declarations) \
  extern "C" { \
  __device__ CudapipeKernelRecord<sizeof (declarations)> cudapipe_kernel_record = { \
    "CUDAPIPE-KERNEL", CUDAPIPE_KERNEL_INTERFACE, sizeof (Params), sizeof (declarations), \
    declarations \
  }; \
  }
