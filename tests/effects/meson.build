black_box_tests += files(
  'effects.c',
  'filters-in-place.c',
  'kernel-stages.c',
  'kernel-swaps.c',
  'live-kernels.c',
  'ordinary-cuda.c',
  'staged-effects.c',
  'user-kernels.c',
)
unit_tests += files(
  'chain-editor.c',
  'chain.c',
  'compiler-exit.c',
  'compiler.c',
  'fuzz-parsers.c',
  'kernel-file.c',
  'kernel-language.c',
  'table.c',
)
