library_sources += files(
  'chain-editor.c',
  'effect-children.c',
  'process-caps.c',
  'process-fixate-color.c',
  'process-fixate-format.c',
  'process-fixate-shape.c',
  'process-metas.c',
)
