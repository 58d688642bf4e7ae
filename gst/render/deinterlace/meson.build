library_sources += files(
  'deinterlacer.c',
  'field-queue.c',
)
