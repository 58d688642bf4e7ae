engine_headers = [
  'between.cuh',
  'common-direct.cuh',
  'demosaic.cuh',
  'direct.cuh',
  'filter.cuh',
  'native.cuh',
  'periodic.cuh',
  'placed.cuh',
  'tile-lines.cuh',
  'tile.cuh',
  'tiled.cuh',
  'window.cuh',
]
