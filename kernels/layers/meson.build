engine_headers = [
  'abi.h',
  'blend.cuh',
  'entry.cuh',
  'read.cuh',
  'stretch.cuh',
]
