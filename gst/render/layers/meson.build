library_sources += files(
  'blender.c',
  'layer-kernel.c',
  'layer-pass.c',
  'mixer.c',
)
