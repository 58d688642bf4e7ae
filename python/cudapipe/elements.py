# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the elements in a pipeline, also those that playbin has not yet put in place."""

from collections.abc import Iterator
from typing import Any

from .library import GObject, Gst


def list_children(element: Gst.Element) -> list[Gst.Element]:
    """Everything in a bin, at any depth."""
    children: list[Gst.Element] = []
    if isinstance(element, Gst.Bin):
        iterator = element.iterate_recurse()
        while iterator.foreach(children.append) == Gst.IteratorResult.RESYNC:
            children.clear()
            iterator.resync()
    return children


def _list_values(element: Gst.Element) -> Iterator[Gst.Element]:
    for spec in element.list_properties():
        # One that cannot be set, such as playbin's `source`, only shows a child.
        settable = spec.flags & GObject.ParamFlags.READWRITE == GObject.ParamFlags.READWRITE
        holds_one = settable and spec.value_type.is_a(Gst.Element.__gtype__)
        if holds_one and (value := element.get_property(spec.name)) is not None:
            yield value


def list_all(pipeline: Gst.Pipeline) -> list[Any]:
    """Its children, and the elements that were given as properties, such as a `video-sink`."""
    found = [pipeline, *list_children(pipeline)]
    for element in found:
        for value in _list_values(element):
            found += [each for each in (value, *list_children(value)) if each not in found]
    return found[1:]
