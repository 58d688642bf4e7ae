library_sources += files(
  'batch.c',
  'meta.c',
  'pad.c',
  'queues.c',
  'source.c',
)
