black_box_tests += files(
  'api-contexts.c',
  'api-frames.c',
  'api-process.c',
)
