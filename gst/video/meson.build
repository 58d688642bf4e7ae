library_sources += files(
  'format.c',
  'layout.c',
  'placement.c',
  'planes.c',
  'template-caps.c',
)
