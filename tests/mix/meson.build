black_box_tests += files(
  'mix-effects.c',
  'mix-metas.c',
  'mix-pictures.c',
  'mix-stream.c',
  'mix-stress.c',
)
unit_tests += files(
  'mix-kernels.c',
)
