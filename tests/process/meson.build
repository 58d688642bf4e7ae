unit_tests += files(
  'process-caps.c',
  'process-metas.c',
)

black_box_tests += files(
  'process-changes.c',
  'process-fields.c',
  'process-regions.c',
)
test_deps += gst_analytics_dep
