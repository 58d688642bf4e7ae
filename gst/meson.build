# GStreamer has it from 1.24. Without it, the objects in its metas are not seen as regions.
gst_analytics_found = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false,
  include_type: 'system')
gst_analytics_dep = declare_dependency(dependencies: gst_analytics_found,
  compile_args: '-DHAVE_ANALYTICS=@0@'.format(gst_analytics_found.found().to_int()))

library_sources = []
library_deps = [gst_dep, gst_base_dep, gst_video_dep, gst_cuda_dep, gio_dep, gmodule_dep,
  gst_analytics_dep, cuda_headers_dep, math_dep, dl_dep, threads_dep]
library_args = ['-DCUDAPIPE_VERSION="@0@"'.format(meson.project_version())]
internal_include = include_directories('.', 'include')

# Each folder uses only those before it.
subdir('cuda')
subdir('video')
subdir('memory')
subdir('compiler')
subdir('effects')
subdir('render')
subdir('api')
subdir('stage')
subdir('elements')

# All the code is in the one library, so that the plugin needs no private symbols exported.
internals = static_library('cudapipe-internal', library_sources,
  c_args: library_args,
  c_pch: 'pch/library-pch.h',
  include_directories: [internal_include, 'pch'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  dependencies: library_deps)
cudapipe_internal_dep = declare_dependency(link_with: internals,
  include_directories: internal_include, dependencies: library_deps)

libcudapipe = shared_library('cudapipe-1.0',
  link_whole: internals,
  dependencies: library_deps,
  soversion: 0,
  kwargs: is_wheel ? {} : {'version': '0.1.0'}, # a wheel cannot hold links
  install: true,
  install_dir: libdir)
cudapipe_headers_dep = declare_dependency(include_directories: 'include',
  dependencies: [gst_dep, gst_video_dep])
cudapipe_dep = declare_dependency(link_with: libcudapipe, dependencies: cudapipe_headers_dep)

subdir('include')
subdir('plugin')
