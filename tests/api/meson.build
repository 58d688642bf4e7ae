black_box_tests += files(
  'api-contexts.c',
  'api-converter.c',
  'api-frames.c',
  'api-process.c',
)
