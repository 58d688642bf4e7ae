compiler_sources = [files('cache.c', 'compiler.c', 'exit-guard.c', 'headers.c', 'nvrtc-library.c',
  'resource.c', 'usings.c'), embedded_headers]
library_sources += compiler_sources
# The toolkit that a wheel is built with is gone by the time it runs.
library_args += '-DCUDAPIPE_TOOLKIT="@0@"'.format(is_wheel ? '/usr/local/cuda' : cuda_root)
