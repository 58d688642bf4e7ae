black_box_tests += files(
  'allocation-cache.c',
  'contexts.c',
  'failures.c',
  'limits.c',
  'many-streams.c',
  'no-driver.c',
  'process-life.c',
  'several-gpus.c',
  'soak.c',
  'stress.c',
  'threads.c',
)
unit_tests += files('deferred.c', 'stage.c')
