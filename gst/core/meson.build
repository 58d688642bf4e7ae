library_sources += files(
  'context.c',
  'device.c',
  'driver.c',
  'error.c',
  'fence.c',
  'format.c',
  'guard.c',
  'janitor.c',
  'layout.c',
  'module.c',
  'stream.c',
)
