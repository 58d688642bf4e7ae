black_box_tests += files(
  'drop-in.c',
  'encoders.c',
  'other-process.c',
  'pngdec.c',
  'stock-elements.c',
)
