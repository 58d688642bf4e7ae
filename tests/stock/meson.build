black_box_tests += files(
  'drop-in.c',
  'encoders.c',
  'other-process.c',
  'stock-elements.c',
)
