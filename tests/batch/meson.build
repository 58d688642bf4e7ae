black_box_tests += files(
  'batch-rows.c',
  'batch-sources.c',
)
unit_tests += files('rows-nvrtc.c')
