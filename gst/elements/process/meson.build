library_sources += files(
  'caps.c',
  'fixate-color.c',
  'fixate-format.c',
  'fixate-shape.c',
  'frame.c',
  'metas.c',
  'settings.c',
  'process.c',
)
