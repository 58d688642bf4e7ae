library_sources += files(
  'download.c',
  'outbox.c',
  'transfer-caps.c',
  'upload.c',
)

gst_gl_dep = dependency('gstreamer-gl-1.0', version: gst_version, include_type: 'system',
  required: get_option('gl'))
have_gl = gst_gl_dep.found() and cc.check_header('gst/gl/gstglfuncs.h', dependencies: gst_gl_dep,
  required: get_option('gl'))
if have_gl
  library_sources += files('gl-bridge.c', 'gl.c')
  library_deps += gst_gl_dep
  library_args += '-DCUDAPIPE_HAVE_GL'
endif
