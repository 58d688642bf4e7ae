compiler_sources = [files('cache.c', 'compiler.c', 'nvrtc-library.c'), embedded_headers]
library_sources += compiler_sources
library_args += '-DCUDAPIPE_TOOLKIT="@0@"'.format(cuda_root)
