# SPDX-License-Identifier: LGPL-2.1-or-later
"""The exceptions of this package."""


class Error(RuntimeError):
    """A failure in a pipeline or in the library.

    For an error from the bus, `element` names its source and `debug` has GStreamer's details.
    """

    def __init__(self, message: str, element: str | None = None, debug: str | None = None) -> None:
        super().__init__(f"{element}: {message}" if element else message)
        self.element = element
        self.debug = debug


class SourceError(Error):
    """Trouble with one of several sources. `source` is its id, and `uri` has no credentials."""

    def __init__(self, source: int, uri: str, cause: str) -> None:
        super().__init__(f"Source {source} ({uri}): {cause}")
        self.source = source
        self.uri = uri
        self.cause = cause
