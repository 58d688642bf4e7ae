# Not part of the build: tests/install/check uses this as a project that depends on cudapipe.
project('application', 'c')

executable('application', 'application.c', dependencies: dependency('cudapipe-1.0'), install: true)
