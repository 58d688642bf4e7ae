# The libraries have the names of NVIDIA's, so they stay out of the linker's usual folders.
emulator_dir = libdir / 'cudapipe-1.0' / 'emulator'
emulator_include = include_directories('.')
emulator_deps = [glib_dep, cuda_headers_dep, threads_dep, dl_dep]

# Sanitizers cannot follow this code from one stack to another.
emulator_fibers = static_library('emulator-fibers', 'driver/fiber.c', 'driver/grid.c',
  c_args: ['-fno-sanitize=all', '-fno-lto'],
  dependencies: emulator_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true)

# It has threads and signal handlers, so it is never unloaded.
emulated_driver = shared_library('cuda',
  'driver/call.c',
  'driver/context.c',
  'driver/control.c',
  'driver/copy.c',
  'driver/device.c',
  'driver/errors.c',
  'driver/event.c',
  'driver/fault.c',
  'driver/launch.c',
  'driver/memory.c',
  'driver/module.c',
  'driver/object.c',
  'driver/pages.c',
  'driver/stream.c',
  'driver/transfer.c',
  'driver/unsupported.c',
  'image.c',
  soversion: 1,
  dependencies: emulator_deps,
  link_with: emulator_fibers,
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: emulator_dir)

emulator_prelude = import('gnome').compile_resources('prelude-resource',
  'compiler/prelude.gresource.xml', source_dir: 'prelude', c_name: 'emu_prelude',
  extra_args: '--internal')

emulated_nvrtc = shared_library('nvrtc-emulated',
  'compiler/compile.c',
  'compiler/nvrtc.c',
  'compiler/rewrite.c',
  'image.c',
  emulator_prelude,
  dependencies: [emulator_deps, gio_dep],
  link_with: emulated_driver,
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: emulator_dir,
  install_rpath: '$ORIGIN')

emulated_nvcuvid = shared_library('nvcuvid', 'nvcuvid.c',
  soversion: 1,
  dependencies: cuda_headers_dep,
  install: true,
  install_dir: emulator_dir)

emulated_nvenc = shared_library('nvidia-encode', 'nvenc.c',
  soversion: 1,
  dependencies: [glib_dep, cuda_headers_dep],
  link_with: emulated_driver,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: emulator_dir,
  install_rpath: '$ORIGIN')

emulator_targets = [emulated_driver, emulated_nvrtc, emulated_nvcuvid, emulated_nvenc]
foreach name : ['libnvrtc.so', 'libnvrtc.so.12', 'libnvrtc.so.13']
  emulator_targets += custom_target(name,
    output: name,
    command: ['ln', '-sf', 'libnvrtc-emulated.so', '@OUTPUT@'],
    depends: emulated_nvrtc,
    build_by_default: true)
  if not is_wheel
    install_symlink(name, pointing_to: 'libnvrtc-emulated.so', install_dir: emulator_dir)
  endif
endforeach

# A path from the script to the libraries, so that an installed tree can be moved.
emulator_from_bindir = get_option('prefix') / emulator_dir
if is_wheel
  emulator_from_bindir = '../lib/cudapipe-1.0/emulator'
elif not fs.is_absolute(bindir)
  emulator_from_bindir = emulator_dir
  foreach level : bindir.split('/')
    emulator_from_bindir = '..' / emulator_from_bindir
  endforeach
endif

emulate_program = find_program(configure_file(
  input: 'cudapipe-emulate.in',
  output: 'cudapipe-emulate',
  configuration: {'LIBRARIES': emulator_from_bindir},
  install_dir: bindir,
  install_tag: 'runtime'))

install_headers('cudapipe-emulator.h', subdir: 'cudapipe-1.0/cudapipe')
