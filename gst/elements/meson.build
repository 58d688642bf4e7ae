library_sources += files('register.c')

subdir('transfer')
subdir('process')
subdir('mix')
subdir('batch')
