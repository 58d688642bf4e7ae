library_sources += files(
  'error.c',
  'format.c',
)
