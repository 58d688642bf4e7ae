library_sources += files(
  'chain-editor.c',
  'discovery.c',
  'effect-children.c',
  'element.c',
  'failure.c',
  'metas.c',
  'move.c',
  'pace.c',
  'stage.c',
  'stats.c',
  'stock-advice.c',
  'work.c',
)
