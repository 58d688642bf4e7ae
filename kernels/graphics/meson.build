engine_headers = [
  'abi.h',
  'paint.cu',
]
