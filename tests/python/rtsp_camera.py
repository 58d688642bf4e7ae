# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera for the tests: a gst-rtsp-server on loopback, in a process of its own.

Arguments: its port, or 0 for any; its colour; its width; and perhaps a user and a password. It
prints its port once it listens.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, color, width, *credentials = sys.argv[1:]
Gst.init([])
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f"videotestsrc is-live=true pattern={color}"
    f" ! video/x-raw,format=I420,width={width},height=48,framerate=20/1"
    " ! jpegenc ! rtpjpegpay name=pay0"
)
if credentials:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    auth = GstRtspServer.RTSPAuth()
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*credentials), token)
    server.set_auth(auth)
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    factory.set_permissions(permissions)
server.get_mount_points().add_factory("/camera", factory)
if not server.attach(None):
    sys.exit(f"Cannot listen on port {port}.")
print(server.get_bound_port(), flush=True)
loop = GLib.MainLoop()
# It ends with the test, however that ends.
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *unused: loop.quit())
loop.run()
