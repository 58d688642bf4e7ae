library_sources += files(
  'allocation.c',
  'cleanup.c',
  'context.c',
  'deferred.c',
  'device.c',
  'driver.c',
  'error.c',
  'guard.c',
  'module.c',
  'right-of-way.c',
  'stopwatch.c',
  'stream.c',
)
