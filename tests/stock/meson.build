black_box_tests += files(
  'drop-in.c',
  'encoders.c',
  'stock-elements.c',
)
