library_sources += files(
  'children.c',
  'drawing.c',
  'frame.c',
  'inputs.c',
  'metas.c',
  'mix.c',
  'negotiation.c',
  'pad.c',
  'parts.c',
  'placing.c',
  'setup.c',
)
