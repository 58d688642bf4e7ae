foreach package : ['cudapipe', 'cudapipe_bundle']
  install_subdir(package, install_dir: python.get_install_dir(), install_tag: 'python-runtime',
    exclude_directories: '__pycache__')
endforeach
