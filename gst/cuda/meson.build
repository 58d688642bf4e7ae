library_sources += files(
  'context.c',
  'device.c',
  'driver.c',
  'error.c',
  'guard.c',
  'janitor.c',
  'module.c',
  'right-of-way.c',
  'stopwatch.c',
  'stream.c',
  'watcher.c',
)
