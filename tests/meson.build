gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system',
  required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system',
  required: get_option('tests'))
gst_controller_dep = dependency('gstreamer-controller-1.0', version: gst_version,
  include_type: 'system', required: get_option('tests'))
if not (gst_check_dep.found() and gst_app_dep.found() and gst_controller_dep.found())
  subdir_done()
endif

test_deps = [gst_check_dep, gst_app_dep, gst_controller_dep, gst_video_dep, gst_cuda_dep, gio_dep,
  png_dep, cuda_headers_dep, math_dep, dl_dep,
  declare_dependency(include_directories: ['.', '../tools/emulator'])]
test_args = ['-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DHAVE_GL=@0@'.format(have_gl.to_int()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root())]

# The folder is named for tools such as clangd, which cannot read the compiled form.
precompiled_header = {'c_pch': 'pch/tests-pch.h', 'include_directories': 'pch'}

support = static_library('support',
  'reference/chroma.c',
  'reference/convert.c',
  'reference/deinterlace.c',
  'reference/demosaic.c',
  'reference/effects.c',
  'reference/formats.c',
  'reference/frame-bytes.c',
  'reference/frame.c',
  'reference/geometry.c',
  'reference/light.c',
  'reference/mix.c',
  'reference/options.c',
  'reference/plane.c',
  'support/application.c',
  'support/desk.c',
  'support/effect-stage.c',
  'support/footprint.c',
  'support/converter.c',
  'support/ledger.c',
  'support/numbered-sink.c',
  'support/numbered-source.c',
  'support/numbered.c',
  'support/playback.c',
  'support/rig.c',
  'support/samples.c',
  'support/scratch.c',
  'support/suite.c',
  c_args: test_args,
  kwargs: precompiled_header,
  dependencies: [test_deps, cudapipe_headers_dep])

test_env = environment()
test_env.set('GST_PLUGIN_PATH', meson.project_build_root() / 'plugin')
# Before 2.76, GLib's own allocator hides memory from the sanitizers, and has a lock that a forked
# child may find held.
test_env.set('G_SLICE', 'always-malloc')
subdir('sanitizers')

# Black-box tests see the elements and the public API. Unit tests link the internals, and must not
# load the plugin, which has its own copy of them.
black_box_tests = []
unit_tests = []
foreach subject : ['api', 'batch', 'convert', 'effects', 'mix', 'process', 'runtime', 'stock',
    'tools', 'transfer']
  subdir(subject)
endforeach

# They start first, so that the others fill the time beside them.
first_tests = ['convert-formats', 'convert-random', 'convert-specialized', 'effects', 'gl', 'real-nvrtc']

# These spend their time compiling kernels, which does not depend on GStreamer's release.
compiler_tests = ['compiler-exit', 'mix-kernels', 'rows-nvrtc', 'kernel-language',
  'convert-random', 'convert-specialized', 'real-nvrtc']

# These take long too, and seldom differ between releases. So does `docs`.
slow_suite = ['benchmark', 'convert-color', 'convert-geometry', 'live-kernels']

# These have cases that make kernels fault, which skip on a GPU unless a variable allows them. That
# GPU may not draw with OpenGL afterwards, so they run last, and alone.
faulting_tests = ['emulator-kernels', 'many-streams']

# A precompiled header serves only one target. These two are never linked, but lend their objects.
black_box_objects = static_library('black-box-tests', black_box_tests,
  c_args: test_args,
  kwargs: precompiled_header,
  dependencies: [test_deps, cudapipe_dep],
  build_by_default: false)
unit_objects = static_library('unit-tests', unit_tests,
  c_args: test_args,
  kwargs: precompiled_header,
  dependencies: [test_deps, cudapipe_internal_dep],
  build_by_default: false)

foreach source : black_box_tests + unit_tests
  name = fs.stem(source)
  objects = source in unit_tests ? unit_objects : black_box_objects
  program = executable('test-' + name,
    objects: objects.extract_objects(source),
    link_with: support,
    dependencies: [test_deps, source in unit_tests ? cudapipe_internal_dep : cudapipe_dep])
  env = test_env
  if name == 'stress'
    # Recording each allocation's stack would take it minutes. It counts its own leaks.
    env.set('ASAN_OPTIONS', 'detect_leaks=0:intercept_tls_get_addr=0')
  elif name == 'api-frames'
    # It loads the stock plugin, whose leaks only the slow unwinder can match with a suppression.
    env.append('ASAN_OPTIONS', 'fast_unwind_on_malloc=0')
  endif
  faults = name in faulting_tests
  suite = name in compiler_tests ? 'compiler' : []
  if name in slow_suite
    suite = 'slow'
  endif
  test(name, program, env: env, protocol: 'tap', timeout: 900, is_parallel: not faults,
    depends: name == 'benchmark' ? benchmark_program : [],
    priority: faults ? -1 : (name in first_tests).to_int(),
    suite: faults ? 'faults' : suite)
endforeach

# The first Python that has OpenCV. With none, the test skips.
opencv_python = find_program('python3')
foreach candidate : ['/usr/bin/python3', 'python3']
  found = find_program(candidate, required: false)
  if found.found() and run_command(found, '-c', 'import cv2', check: false).returncode() == 0
    opencv_python = found
  endif
endforeach
test('convert-libraries', opencv_python, args: files('convert/convert-libraries.py'), env: test_env,
  protocol: 'tap', timeout: 900)

subdir('python')

test('docs', find_program('docs.py'), args: meson.project_build_root(), env: test_env,
  depends: cudapipe_command, protocol: 'tap', timeout: 900, priority: 1, suite: 'slow')
