# A Python that has PyGObject, by preference the one on the PATH. With none, the tests skip.
python = find_program('python3')
foreach candidate : ['/usr/bin/python3', 'python3']
  found = find_program(candidate, required: false)
  if found.found() and run_command(found, '-c', 'import gi', check: false).returncode() == 0
    python = found
  endif
endforeach

python_env = test_env
python_env.prepend('PYTHONPATH', meson.project_source_root() / 'python')
python_env.prepend('GI_TYPELIB_PATH', meson.project_build_root() / 'include')
python_env.set('PYTHONDONTWRITEBYTECODE', '1')
python_env.set('CUDAPIPE_EMULATOR_DEVICES', '2')

foreach name : ['converter', 'dlpack', 'frameworks', 'pipeline', 'playback', 'process_life',
    'sources']
  test('python-' + name.replace('_', '-'), python, args: files(name + '.py'), env: python_env,
    depends: typelib, suite: 'python', protocol: 'tap', timeout: 900,
    priority: (name == 'frameworks').to_int())
endforeach

# This build against the last release. It needs no PyGObject.
released_env = test_env
released_env.prepend('PYTHONPATH', meson.current_source_dir())
released_env.set('PYTHONDONTWRITEBYTECODE', '1')
released_env.set('BUILD_DIR', meson.project_build_root())
released_env.set('HAVE_GL', have_gl.to_int().to_string())

released_programs = []
foreach name : ['elements', 'play']
  released_programs += executable('released-' + name, '../released' / name + '.c',
    dependencies: [gst_app_dep, gst_video_dep])
  released_env.set(name.to_upper() + '_PROGRAM', released_programs[-1].full_path())
endforeach

test('released', find_program('python3'), args: files('../released/check.py'),
  env: released_env, depends: [released_programs, cudapipe_command, typelib],
  protocol: 'tap', timeout: 900)
