engine_headers = [
  'abi.h',
  'blend.cuh',
  'entry.cuh',
  'gather.cuh',
  'read.cuh',
  'stretch.cuh',
]
