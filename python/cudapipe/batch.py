# SPDX-License-Identifier: LGPL-2.1-or-later
"""A tensor from cudabatch, with the frames that its rows were made of."""

from functools import cached_property

from .frame import Frame, Letterbox
from .library import Cudapipe, Gst


class Batch(Frame):
    """As an array it has all the tensor's rows. The first `len(batch)` are in use."""

    def __init__(self, sample: Gst.Sample) -> None:
        super().__init__(sample)
        count = Cudapipe.buffer_get_n_rows(self.buffer)
        self._rows = [Cudapipe.buffer_get_row(self.buffer, row) for row in range(count)]

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def sources(self) -> list[int]:
        """The id of each row's source, which is the number of its pad."""
        return [row.get_info().get_uint("pad")[1] for row in self._rows]

    @cached_property
    def frames(self) -> list[Frame]:
        """Each row's frame, at its own size and in its own format."""
        return [Frame(row) for row in self._rows]

    @cached_property
    def letterboxes(self) -> list[Letterbox]:
        """Where each frame lies in its row."""
        names = ("scale-x", "scale-y", "pad-x", "pad-y")
        infos = [row.get_info() for row in self._rows]
        return [Letterbox(*(info.get_double(name)[1] for name in names)) for info in infos]
