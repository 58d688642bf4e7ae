black_box_tests += files(
  'passing-through.c',
  'transfer-events.c',
  'transfer-flushing.c',
  'transfer-formats.c',
  'transfer-memory.c',
)
unit_tests += files(
  'pace.c',
)
if have_gl
  black_box_tests += files('gl.c')
  test_deps += gst_gl_dep
endif
