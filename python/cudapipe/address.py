# SPDX-License-Identifier: LGPL-2.1-or-later
"""A source's file name or URI, with its secrets apart."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

# Their source elements take a user and a password as properties, which they do not log.
_TAKE_CREDENTIALS = ("rtsp", "http")
_LIVE = ("rtsp", "rtmp", "srt", "udp", "rtp", "rist")
# Its groups are what may be shown: all but the user, the password and the query.
_ANY_URI = re.compile(r"(://)(?:[^/?\s]*@)?([^?\s]*)(?:\?\S*)?")


class Address:
    """`uri` is for GStreamer, and `shown` for people: it has no user, password or query."""

    def __init__(self, given: str | os.PathLike[str]) -> None:
        text = os.fspath(given)
        if "\0" in text:
            raise ValueError("A source's name cannot hold a NUL.")
        self.credentials: tuple[str, str] | None = None
        self.is_live = False
        self._secrets: list[str] = []
        if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text):
            self.uri, self.shown = Path(text).absolute().as_uri(), text
        elif text.lower().startswith("file:"):
            self.uri = self.shown = text
        else:
            self._split(text)

    def _split(self, text: str) -> None:
        scheme, _, rest = text.partition("://")
        try:
            parts = urlsplit(text)
            _ = parts.port
        except ValueError:
            raise ValueError(
                f"A {scheme} URI has no valid host and port. In a user's name or a password, write"
                " / as %2F, ? as %3F and # as %23."
            ) from None
        # Also an @ in the path, which may be a password with a slash in it.
        before, _, place = rest.rpartition("@")
        if "?" in before.removeprefix(parts.netloc):
            before, place = "", parts.netloc.rpartition("@")[2]
        self.uri = text
        self.shown = f"{scheme}://{re.split('[?#]', place)[0]}"
        self.is_live = parts.scheme.startswith(_LIVE)
        self._secrets = [before, parts.query, parts.password or "", unquote(parts.password or "")]
        if parts.username is not None and parts.scheme.startswith(_TAKE_CREDENTIALS):
            self.credentials = unquote(parts.username), unquote(parts.password or "")
            self.uri = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def redact(self, text: str) -> str:
        """For what an element says, which may quote the URI or one that it was redirected to."""
        text = text.replace(self.uri, self.shown)
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return _ANY_URI.sub(r"\1\2", text)
