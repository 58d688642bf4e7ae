engine_headers = [
  'abi.h',
  'unpack.cu',
]
