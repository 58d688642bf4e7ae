engine_headers = [
  'abi.h',
  'graphic.cuh',
  'paint.cu',
  'sample.cuh',
]
