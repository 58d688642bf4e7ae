engine_headers = [
  'abi.h',
  'deinterlace.cu',
]
