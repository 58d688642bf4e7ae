library_sources += files(
  'batch.c',
  'crop.c',
  'draw.c',
  'kernels.c',
  'row.c',
)
