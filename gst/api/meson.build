library_sources += files(
  'array.c',
  'buffer.c',
  'call.c',
  'converter.c',
  'dlpack.c',
  'frame.c',
  'letterbox.c',
  'options.c',
  'own-frame.c',
  'python-capsule.c',
)
