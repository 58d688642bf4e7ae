black_box_tests += files(
  'effects.c',
  'live-kernels.c',
  'user-kernels.c',
)
unit_tests += files(
  'chain-editor.c',
  'chain.c',
  'compiler.c',
  'fuzz-parsers.c',
  'kernel-file.c',
  'table.c',
)
