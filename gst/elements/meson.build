library_sources += files(
  'process-caps.c',
  'process-fixate-color.c',
  'process-fixate-format.c',
  'process-fixate-shape.c',
  'process-metas.c',
)
