black_box_tests += files(
  'contexts.c',
  'failures.c',
  'limits.c',
  'many-streams.c',
  'no-driver.c',
  'several-gpus.c',
  'stress.c',
  'threads.c',
)
