engine_headers = [
  'abi.h',
  'annotate.cu',
  'batch.cuh',
  'crop.cuh',
  'numbers.cuh',
]
