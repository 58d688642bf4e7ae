install_subdir('cudapipe', install_dir: get_option('includedir') / 'cudapipe-1.0')

import('pkgconfig').generate(libcudapipe,
  name: 'cudapipe-1.0',
  description: 'Use the CUDA frames of a GStreamer pipeline from any thread',
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  subdirs: 'cudapipe-1.0',
  variables: 'pluginsdir=${libdir}/gstreamer-1.0')

meson.override_dependency('cudapipe-1.0', cudapipe_dep)
