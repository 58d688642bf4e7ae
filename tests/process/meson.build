unit_tests += files(
  'process-caps.c',
  'process-metas.c',
)

black_box_tests += files(
  'effects-on-broadcast.c',
  'process-changes.c',
  'process-deinterlace.c',
  'process-fields.c',
  'process-graphics.c',
  'process-regions.c',
  'process-tensors.c',
)
test_deps += gst_analytics_dep
test_args += '-DHAVE_PANGO=@0@'.format(pango_dep.found().to_int())

test('deinterlace-quality', find_program('deinterlace-quality.py'), env: test_env, protocol: 'tap',
  timeout: 900)
