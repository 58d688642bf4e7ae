black_box_tests += files(
  'drop-in.c',
  'stock-elements.c',
)
