black_box_tests += files(
  'benchmark.c',
  'command.c',
  'emulator-kernels.c',
  'emulator.c',
  'examples.c',
)
