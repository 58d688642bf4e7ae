install_subdir('cudapipe', install_dir: get_option('includedir') / 'cudapipe-1.0')

import('pkgconfig').generate(libcudapipe,
  name: 'cudapipe-1.0',
  description: 'Use the CUDA frames of a GStreamer pipeline from any thread',
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  subdirs: 'cudapipe-1.0',
  variables: 'pluginsdir=${libdir}/gstreamer-1.0')

meson.override_dependency('cudapipe-1.0', cudapipe_dep)

# GStreamer's own descriptions must come from the GStreamer that is being built against.
gir_scanner = find_program('g-ir-scanner', required: get_option('introspection'))
gst_gir_dir = gst_dep.get_variable('girdir', default_value: '')
introspection = get_option('introspection').require(
  gir_scanner.found() and fs.exists(gst_gir_dir / 'Gst-1.0.gir') and
    dependency('gobject-introspection-1.0', required: false).found(),
  error_message: 'it needs gobject-introspection\'s development files and Gst-1.0.gir')
introspection = introspection.require(get_option('b_sanitize') == 'none',
  error_message: 'the scanner cannot load a library that was built with a sanitizer')

typelib = []
if introspection.allowed()
  typelib = import('gnome').generate_gir(libcudapipe,
    sources: files('cudapipe/buffer.h', 'cudapipe/context.h', 'cudapipe/converter.h',
      'cudapipe/cudapipe.h',
      'cudapipe/dlpack.h', 'cudapipe/error.h', 'cudapipe/frame.h', 'cudapipe/meta.h'),
    namespace: 'Cudapipe',
    nsversion: '1.0',
    includes: 'Gst-1.0',
    header: 'cudapipe/cudapipe.h',
    export_packages: 'cudapipe-1.0',
    extra_args: ['--quiet', '--add-include-path=' + gst_gir_dir],
    fatal_warnings: get_option('werror'),
    install: true,
    install_dir_typelib: libdir / 'girepository-1.0')
endif
