library_sources += files(
  'analytics.c',
  'caps.c',
  'changes.c',
  'drawing.c',
  'fixate-color.c',
  'fixate-format.c',
  'fixate-shape.c',
  'frame.c',
  'metas.c',
  'orientation.c',
  'process.c',
)
