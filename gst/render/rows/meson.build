library_sources += files(
  'batch.c',
  'crop.c',
  'kernels.c',
  'row.c',
)
