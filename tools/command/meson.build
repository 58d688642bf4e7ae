cudapipe_command = executable('cudapipe', 'info.c', 'kernels.c', 'launch-check.c', 'main.c',
  c_args: library_args,
  dependencies: cudapipe_internal_dep,
  install: true,
  install_dir: bindir)
