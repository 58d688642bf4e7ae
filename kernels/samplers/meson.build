engine_headers = [
  'common-direct.cuh',
  'demosaic.cuh',
  'direct.cuh',
  'filter.cuh',
  'periodic.cuh',
  'placed.cuh',
  'tile-lines.cuh',
  'tile.cuh',
  'tiled.cuh',
]
