library_sources += files(
  'array.c',
  'buffer.c',
  'dlpack.c',
  'frame.c',
  'letterbox.c',
  'own-frame.c',
  'python-capsule.c',
)
