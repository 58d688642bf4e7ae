engine_headers = [
  'abi.h',
  'batch.cuh',
  'crop.cuh',
  'numbers.cuh',
]
