compiler_sources = [files('cache.c', 'compiler.c', 'nvrtc-library.c'), embedded_headers]
library_sources += [compiler_sources, files('generic-kernels.c')]
library_args += '-DCUDAPIPE_TOOLKIT="@0@"'.format(cuda_root)

# The generic kernels serve machines that have the driver but no NVRTC.
toolkit_has_nvrtc = false
foreach folder : ['lib64', 'lib', 'lib' / host_machine.cpu_family() + '-linux-gnu']
  foreach name : ['libnvrtc.so.13', 'libnvrtc.so.12']
    toolkit_has_nvrtc = toolkit_has_nvrtc or fs.exists(cuda_root / folder / name)
  endforeach
endforeach
if not (toolkit_has_nvrtc and meson.can_run_host_binaries())
  warning('No NVRTC can be run from ' + cuda_root + ', so even plain conversion will need NVRTC at run time.')
else
  embed_ptx = executable('embed-ptx', 'embed-ptx.c', '../cuda/error.c', compiler_sources,
    c_args: library_args,
    include_directories: internal_include,
    dependencies: [gio_dep, cuda_headers_dep, dl_dep])
  library_sources += custom_target('generic-ptx',
    input: '../../kernels/pass/generic.cu',
    output: 'generic-ptx.h',
    command: [embed_ptx, '@INPUT@', '@OUTPUT@'])
  library_args += '-DCUDAPIPE_HAVE_GENERIC_KERNELS'
endif
