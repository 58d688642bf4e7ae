compiler_sources = [files('cache.c', 'compiler.c', 'exit-guard.c', 'headers.c', 'nvrtc-library.c',
  'usings.c'), embedded_headers]
library_sources += compiler_sources
library_args += '-DCUDAPIPE_TOOLKIT="@0@"'.format(cuda_root)
