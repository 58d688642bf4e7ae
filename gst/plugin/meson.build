plugin = shared_module('gstcudapipe', 'plugin.c',
  c_args: library_args,
  dependencies: cudapipe_dep,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..')
