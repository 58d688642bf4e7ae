example_deps = [cudapipe_dep, gst_app_dep, cuda_headers_dep]

foreach name : ['free-anywhere', 'gpu-stages', 'sleeping-waiter']
  example_programs += executable(name, name + '.c', dependencies: example_deps)
endforeach
example_programs += executable('studio', 'studio.c', dependencies: [example_deps, gst_controller_dep])

# The other two need parts of the CUDA Toolkit that nothing else does.
if meson.is_cross_build()
  subdir_done()
endif
toolkit_libraries = [cuda_root / 'lib64', cuda_root / 'lib']
cublas_dep = cc.find_library('cublas', dirs: toolkit_libraries, required: false)
if cublas_dep.found() and fs.exists(cuda_root / 'include/cublas_v2.h')
  example_programs += executable('cublas-thread', 'cublas-thread.c', dependencies: [example_deps, cublas_dep])
endif

# nvcc refuses a host compiler that is newer than it knows.
cudart_dep = cc.find_library('cudart', dirs: toolkit_libraries, required: false)
nvcc = find_program(cuda_root / 'bin/nvcc', required: false)
if cudart_dep.found() and nvcc.found() and \
    run_command(nvcc, '-M', files('runtime-kernel.cu'), check: false).returncode() == 0
  runtime_kernel = custom_target(input: 'runtime-kernel.cu', output: 'runtime-kernel.cu.o',
    command: [nvcc, '-Xcompiler', '-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  example_programs += executable('runtime-kernel', 'runtime-kernel.c', runtime_kernel,
    link_args: '-lstdc++',
    dependencies: [example_deps, cudart_dep])
endif
