# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads GStreamer and libcudapipe, or says what is missing."""

import ctypes
import weakref
from importlib import import_module

from cudapipe_bundle import LIBRARIES, offer_nvrtc

from .waiting import interruptibly

try:
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstApp", "1.0")
    gi.require_version("GstVideo", "1.0")
except (ImportError, ValueError) as error:
    raise ImportError(
        f"cudapipe needs PyGObject and GStreamer's typelibs ({error}). On Debian or Ubuntu, install"
        " python3-gi and gir1.2-gst-plugins-base-1.0, and make a virtual environment with"
        " --system-site-packages."
    ) from None

from gi.repository import GLib, GObject, Gst, GstApp, GstVideo

_LIBRARY_NAME = "libcudapipe-1.0.so.0"


def _open_library() -> ctypes.PyDLL:
    """A copy that is loaded or installed comes before pip's, so a process never has two."""
    try:
        return ctypes.PyDLL(_LIBRARY_NAME)
    except OSError:
        return ctypes.PyDLL(str(LIBRARIES / _LIBRARY_NAME))


def _require_typelib() -> None:
    try:
        gi.require_version("Cudapipe", "1.0")
    except ValueError:
        repository = gi.Repository.get_default()
        # PyGObject has this method from 3.52.
        if not hasattr(repository, "prepend_search_path"):
            gi.require_version("GIRepository", "2.0")
            repository = import_module("gi.repository.GIRepository").Repository
        repository.prepend_search_path(str(LIBRARIES / "girepository-1.0"))
        gi.require_version("Cudapipe", "1.0")


offer_nvrtc()
Gst.init([])
# The plugin knows the way to the library, wherever the two were installed.
_plugin = Gst.Plugin.load_by_name("cudapipe")

try:
    _library = _open_library()
    _require_typelib()
except (OSError, ValueError) as error:
    raise ImportError(
        f"The gst-cudapipe library is not installed ({error}). Install it with pip, or build it"
        " with -Dintrospection=enabled. Then, outside /usr, set GI_TYPELIB_PATH to"
        " LIBDIR/girepository-1.0 and GST_PLUGIN_PATH to LIBDIR/gstreamer-1.0."
    ) from None

from gi.repository import Cudapipe

if _plugin is None:
    Cudapipe.register_elements(None)

# The library's thread must not be in a release callback when the interpreter stops. At exit,
# finalizers run newest first, so this one follows those that close the pipelines.
weakref.finalize(_library, interruptibly, Cudapipe.wait_for_cleanup)

# PyGObject builds an enumeration when it is first used, and another thread can meanwhile find it
# with no members. So those that the package uses are built now.
_ENUMERATIONS = (
    *(Gst.CoreError, Gst.ElementFlags, Gst.EventType, Gst.FlowReturn, Gst.Format),
    *(Gst.IteratorResult, Gst.MessageType, Gst.PadLinkCheck, Gst.PadProbeReturn, Gst.PadProbeType),
    *(Gst.ParseFlags, Gst.Rank, Gst.SeekFlags, Gst.State, Gst.StateChangeReturn),
    *(Cudapipe.Error, GObject.ParamFlags, GstApp.AppLeakyType),
)

to_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(
    ("cudapipe_dlpack_to_capsule", _library)
)

# Numbers from the DLPack protocol.
CPU_DEVICE = 1
CUDA_DEVICE = 2
DEFAULT_STREAM = 1
PER_THREAD_STREAM = 2

__all__ = ["Cudapipe", "GLib", "GObject", "Gst", "GstApp", "GstVideo"]
