black_box_tests += files(
  'drop-in.c',
  'encoders.c',
  'new-branches.c',
  'other-process.c',
  'pngdec.c',
  'stock-elements.c',
)
