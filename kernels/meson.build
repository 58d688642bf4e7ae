gnome = import('gnome')

engine_lines = '<file>graphics.cuh</file><file>effects/samples.cuh</file>'
foreach folder : ['pass', 'samplers', 'deinterlace', 'graphics', 'layers', 'rows', 'tensors']
  subdir(folder)
  foreach name : engine_headers
    engine_lines += '<file>@0@</file>'.format(folder / name)
  endforeach
endforeach
engine_list = configure_file(input: 'engine.gresource.xml.in', output: 'engine.gresource.xml',
  configuration: {'FILES': engine_lines})

# What a kernel file may include, and the engine's own device code.
embedded_headers = [
  gnome.compile_resources('kernel-headers', 'headers.gresource.xml',
    c_name: 'cudapipe_headers', extra_args: '--internal'),
  gnome.compile_resources('engine-headers', engine_list,
    c_name: 'cudapipe_engine', extra_args: '--internal'),
]
embedded_effects = gnome.compile_resources('built-in-effects', 'effects/effects.gresource.xml',
  source_dir: 'effects', c_name: 'cudapipe_effects', extra_args: '--internal')

install_headers('kernel.cuh', 'math.cuh', 'results.cuh', subdir: 'cudapipe-1.0/cudapipe')
