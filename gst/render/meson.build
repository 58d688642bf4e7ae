library_sources += files(
  'color.c',
  'effect-state.c',
  'launch-shape.c',
  'light.c',
  'pass.c',
  'plan.c',
  'program.c',
  'request.c',
  'results.c',
  'runner.c',
  'samplers/periodic.c',
  'taps.c',
  'workspace.c',
)
library_sources += files('prebuilt.c')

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
  embed_ptx = executable('embed-kernels', 'embed-kernels.c', '../cuda/error.c', compiler_sources,
    c_args: library_args,
    include_directories: internal_include,
    dependencies: [gst_dep, gio_dep, cuda_headers_dep, dl_dep])
  library_sources += custom_target('generic-ptx',
    input: '../../kernels/pass/generic.cu',
    output: 'generic-ptx.h',
    command: [embed_ptx, '@INPUT@', '@OUTPUT@'])
  library_args += '-DCUDAPIPE_HAVE_GENERIC_KERNELS'
endif
