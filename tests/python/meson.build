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

foreach name : ['dlpack', 'frameworks', 'pipeline']
  test('python-' + name, python, args: files(name + '.py'), env: python_env, depends: typelib,
    suite: 'python', protocol: 'tap', timeout: 900)
endforeach
