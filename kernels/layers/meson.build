engine_headers = [
  'abi.h',
  'blend.cuh',
  'entry.cuh',
  'planes.cuh',
  'read.cuh',
  'stack.cuh',
  'stretch.cuh',
]
