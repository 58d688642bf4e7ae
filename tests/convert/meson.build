black_box_tests += files(
  'convert-changes.c',
  'convert-color.c',
  'convert-formats.c',
  'convert-geometry.c',
  'convert-memory.c',
  'convert-options.c',
  'convert-random.c',
  'convert-specialized.c',
  'convert-stream.c',
  'reference.c',
)
unit_tests += files(
  'real-nvrtc.c',
)
