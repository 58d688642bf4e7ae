library_sources += files(
  'process-caps.c',
  'process-fixate-color.c',
  'process-fixate-format.c',
  'process-fixate-shape.c',
  'process-frame.c',
  'process-metas.c',
  'process-settings.c',
  'process.c',
)
