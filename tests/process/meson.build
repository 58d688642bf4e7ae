unit_tests += files(
  'process-caps.c',
  'process-metas.c',
)
