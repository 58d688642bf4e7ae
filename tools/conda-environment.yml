# A GStreamer to build with where the system's is too old, as on Ubuntu 22.04.
name: cudapipe
channels: [conda-forge]
dependencies:
  - gstreamer>=1.28.3,<1.29
  - gst-plugins-base
  - gst-plugins-good
  - gst-plugins-bad
  - pango
  # The build, and what GStreamer's pkg-config files ask for.
  - meson
  - pkg-config
  - gobject-introspection
  - expat
  - zlib
  - libgl-devel
  - libegl-devel
  - xorg-xorgproto
  # The Python package, and its tests.
  - pip
  - pygobject
  - numpy
  - pillow
  - pytest
