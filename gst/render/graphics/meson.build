library_sources += files(
  'bitmap.c',
  'boxes.c',
  'labels.c',
  'overlays.c',
  'painter.c',
)

pango_dep = dependency('pangocairo', required: get_option('pango'), include_type: 'system')
library_deps += pango_dep
library_args += '-DHAVE_PANGO=@0@'.format(pango_dep.found().to_int())
