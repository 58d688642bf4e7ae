library_sources += files(
  'axis.c',
  'color.c',
  'dispatch.c',
  'effect-state.c',
  'images.c',
  'launch.c',
  'light.c',
  'lone-kernel.c',
  'pass-color.c',
  'pass-source.c',
  'pass.c',
  'plan.c',
  'planner-frame.c',
  'planner.c',
  'prebuilt.c',
  'prepass.c',
  'program.c',
  'request.c',
  'results.c',
  'runner.c',
  'samplers/demosaic.c',
  'samplers/direct.c',
  'samplers/filter.c',
  'samplers/periodic.c',
  'samplers/placed.c',
  'samplers/sampler.c',
  'samplers/tiled.c',
  'samplers/window.c',
  'settings.c',
  'unpack.c',
  'workspace.c',
)
subdir('deinterlace')
subdir('graphics')
subdir('layers')
subdir('rows')
library_deps += declare_dependency(include_directories: '../../kernels')

# The prebuilt kernels: machine code that starts at once, and PTX for any other GPU with no NVRTC.
if get_option('architectures') == []
  subdir_done()
endif
toolkit_has_nvrtc = false
foreach folder : ['lib64', 'lib', 'lib' / host_machine.cpu_family() + '-linux-gnu']
  foreach name : ['libnvrtc.so.13', 'libnvrtc.so.12']
    toolkit_has_nvrtc = toolkit_has_nvrtc or fs.exists(cuda_root / folder / name)
  endforeach
endforeach
if not (toolkit_has_nvrtc and meson.can_run_host_binaries())
  warning('No NVRTC can be run from ' + cuda_root + ', so even plain conversion will need NVRTC at run time.')
  subdir_done()
endif

embed_kernels = executable('embed-kernels', 'embed-kernels.c', '../cuda/error.c', compiler_sources,
  c_args: [library_args, '-DBUILD_TOOLKIT="@0@"'.format(cuda_root)],
  include_directories: internal_include,
  dependencies: library_deps)
forms = get_option('architectures')
if 'ptx' not in forms
  forms += 'ptx'
endif
prebuilt_files = []
resource_lines = ''
foreach path, its_forms : {
    'deinterlace/deinterlace': forms,
    'graphics/paint': forms,
    'pass/common': forms,
    'pass/generic': ['ptx'],
    'pass/weights': forms,
    'rows/annotate': forms,
    'rows/common-rows': forms,
    'tensors/unpack': forms,
  }
  kernel = fs.name(path)
  foreach form : its_forms
    prebuilt_files += custom_target(input: '../../kernels' / path + '.cu',
      output: kernel + '-' + form,
      command: [embed_kernels, '@INPUT@', form, '@OUTPUT@'])
    resource_lines += '<file compressed="true">@0@-@1@</file>'.format(kernel, form)
  endforeach
endforeach
library_sources += gnome.compile_resources('prebuilt-kernels',
  configure_file(input: 'prebuilt.gresource.xml.in', output: 'prebuilt.gresource.xml',
    configuration: {'FILES': resource_lines}),
  dependencies: prebuilt_files, c_name: 'cudapipe_prebuilt', extra_args: '--internal')
library_args += '-DCUDAPIPE_HAVE_PREBUILT_KERNELS'
