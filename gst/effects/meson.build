library_sources += files(
  'buffer.c',
  'chain-text.c',
  'chain.c',
  'code-survey.c',
  'cube-file.c',
  'declarations.c',
  'effect-type.c',
  'effect.c',
  'entry-point.c',
  'image-file.c',
  'image-sample.c',
  'kernel-binary.c',
  'kernel-source.c',
  'kernel.c',
  'param-declaration.c',
  'param-property.c',
  'param.c',
  'source-lines.c',
  'table.c',
  'user-file.c',
)
library_sources += embedded_effects

png_dep = dependency('libpng', include_type: 'system')
library_deps += [png_dep, dependency('gstreamer-tag-1.0', version: gst_version, include_type: 'system')]
