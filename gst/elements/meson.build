library_sources += files('register.c')

subdir('transfer')
subdir('process')
