engine_headers = [
  'abi.h',
  'annotate.cu',
  'batch.cuh',
  'common-rows.cu',
  'crop.cuh',
  'numbers.cuh',
  'store.cuh',
  'thumbnail.cuh',
]
