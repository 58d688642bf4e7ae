library_sources += files(
  'chain-editor.c',
  'effect-children.c',
  'process-caps.c',
  'process-fixate-color.c',
  'process-fixate-format.c',
  'process-fixate-shape.c',
  'process-metas.c',
)

library_sources += files(
  'discovery.c',
  'download.c',
  'element.c',
  'metas.c',
  'move.c',
  'outbox.c',
  'process-frame.c',
  'process-settings.c',
  'process.c',
  'register.c',
  'stats.c',
  'transfer-caps.c',
  'upload.c',
  'worker.c',
)
