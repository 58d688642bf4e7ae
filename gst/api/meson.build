library_sources += files(
  'array.c',
  'buffer.c',
  'dlpack.c',
  'frame.c',
  'own-frame.c',
  'python-capsule.c',
)
