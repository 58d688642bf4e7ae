# Effects: kernel files, their parameters, and compiling.
library_sources += files(
)

# Conversion, planning and running.
library_sources += files(
  'placement.c',
)
