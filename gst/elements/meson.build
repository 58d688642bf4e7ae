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
  'failure.c',
  'metas.c',
  'move.c',
  'outbox.c',
  'pace.c',
  'process-frame.c',
  'process-settings.c',
  'process.c',
  'register.c',
  'stats.c',
  'stock-advice.c',
  'transfer-caps.c',
  'upload.c',
  'worker.c',
)

gst_gl_dep = dependency('gstreamer-gl-1.0', version: gst_version, include_type: 'system',
  required: get_option('gl'))
have_gl = gst_gl_dep.found() and cc.check_header('gst/gl/gstglfuncs.h', dependencies: gst_gl_dep,
  required: get_option('gl'))
if have_gl
  library_sources += files('gl-bridge.c', 'gl-discovery.c', 'gl-element.c')
  library_deps += gst_gl_dep
  library_args += '-DCUDAPIPE_HAVE_GL'
endif
