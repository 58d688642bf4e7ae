plugin = shared_module('gstcudapipe', 'plugin.c',
  c_args: library_args,
  dependencies: cudapipe_dep,
  install: true,
  install_dir: libdir / 'gstreamer-1.0',
  install_tag: 'runtime',
  install_rpath: '$ORIGIN/..')
