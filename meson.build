project('gst-cudapipe', 'c',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')

gst_version = '>= 1.22'
glib_dep = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')
gmodule_dep = dependency('gmodule-no-export-2.0', include_type: 'system')
gst_dep = dependency('gstreamer-1.0', version: gst_version, include_type: 'system')
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system')
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system')
gst_cuda_dep = dependency('gstreamer-cuda-1.0', version: gst_version, include_type: 'system')
math_dep = cc.find_library('m', required: false)
dl_dep = cc.find_library('dl', required: false)
threads_dep = dependency('threads')

is_wheel = get_option('wheel')
libdir = get_option('libdir')
bindir = get_option('bindir')
if is_wheel
  python = import('python').find_installation(pure: false)
  libdir = python.get_install_dir() / 'cudapipe_bundle' / 'lib'
  bindir = python.get_install_dir() / 'cudapipe_bundle' / 'bin'
  subdir('python')
endif

# Only CUDA's headers are needed to link: the driver and NVRTC are loaded at run time.
cuda_root = ''
cuda_candidates = ['/usr/local/cuda', '/opt/cuda', '/usr']
if get_option('toolkit') != ''
  cuda_candidates = [get_option('toolkit')]
elif is_wheel
  cuda_candidates = [meson.current_build_dir() / 'toolkit']
  run_command(python, files('tools/link_toolkit.py'), cuda_candidates[0], check: true)
endif
foreach candidate : cuda_candidates
  if cuda_root == '' and fs.exists(candidate / 'include/cuda.h') and fs.exists(candidate / 'include/nvrtc.h')
    cuda_root = candidate
  endif
endforeach
if cuda_root == ''
  error('cuda.h and nvrtc.h are in none of ' + ', '.join(cuda_candidates) +
    '. Install the CUDA Toolkit (12 or 13), or pass -Dtoolkit=DIR.')
endif
cuda_headers_dep = declare_dependency(
  compile_args: cuda_root == '/usr' ? [] : ['-isystem', cuda_root / 'include'])

add_project_arguments('-D_GNU_SOURCE', '-DGST_USE_UNSTABLE_API', '-Wno-unused-parameter', '-Wshadow',
  '-Wno-missing-field-initializers', '-Wmissing-prototypes', language: 'c')

subdir('kernels')
subdir('gst')
subdir('tools/command')
if get_option('emulator').allowed()
  subdir('tools/emulator')
endif
if get_option('tests').allowed()
  subdir('tests/benchmark')
endif
subdir('tests')
if get_option('tests').allowed() and gst_app_dep.found()
  example_programs = []
  subdir('examples')
  # What any test may use without saying so.
  alias_target('test-basics', plugin, cudapipe_command, example_programs,
    get_variable('emulator_targets', []))
endif

# Short paths in the build tree, which the manual's commands use.
foreach folder : ['gst/include', 'gst/plugin', 'tests/benchmark', 'tools/emulator']
  run_command('ln', '-sfT', folder, meson.current_build_dir() / fs.name(folder), check: true)
endforeach
