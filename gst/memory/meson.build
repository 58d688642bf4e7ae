library_sources += files(
  'access.c',
  'compat.c',
  'copy.c',
  'device-memory.c',
  'fence.c',
  'pinned-memory.c',
  'pool.c',
  'recycler.c',
  'registration.c',
  'submission.c',
)
