#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws an SVG bar chart from the benchmark's JSON. A later file's rows replace earlier ones."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from results import Record, Rows, read_rows

WIDTH, MARGIN, BAR_LEFT, BAR_ROOM, BAR_PITCH = 760, 16, 130, 520, 17
OURS, RIVAL, LIMIT, INK = "#2563eb", "#d97706", "#9ca3af", "#1f2937"


@dataclass(frozen=True)
class Panel:
    title: str
    figure: str


PANELS = [
    Panel("Frames a second: longer is better", "rate"),
    Panel("Median latency: shorter is better", "median latency"),
    Panel("Kernel time: shorter is better", "kernel time"),
]


def color_of(who: str) -> str:
    if who.startswith("ours"):
        return OURS
    return LIMIT if who in ("link", "floor") else RIVAL


def label(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def draw_row(about: str, bars: list[Record], top: int) -> list[str]:
    """Each row has a scale of its own, from zero to its longest bar."""
    longest = max(bar["value"] for bar in bars)
    shapes = [label(MARGIN, top, about)]
    for number, bar in enumerate(bars, start=1):
        y, length = top + number * BAR_PITCH, BAR_ROOM * bar["value"] / longest
        value = f"{bar['value']:,.0f}" if bar["value"] >= 100 else f"{bar['value']:.1f}"
        shapes += [
            label(BAR_LEFT - 8, y, bar["who"], 'text-anchor="end"'),
            f'<rect x="{BAR_LEFT}" y="{y - 11}" width="{length:.1f}" height="13" '
            + f'fill="{color_of(bar["who"])}"/>',
            label(BAR_LEFT + length + 6, y, f"{value} {bar['unit'].replace('us', 'µs')}"),
        ]
    return shapes


def draw(rows: Rows) -> str:
    shapes: list[str] = []
    y = MARGIN
    for panel in PANELS:
        titled = False
        for row in rows.values():
            bars = [r for r in row if r["what"] == panel.figure and r.get("value")]
            if len(bars) < 2 or not any(color_of(bar["who"]) == OURS for bar in bars):
                continue
            if not titled:
                shapes.append(
                    label(MARGIN, y + 16, panel.title, 'font-size="16" font-weight="bold"')
                )
                y, titled = y + 40, True
            shapes += draw_row(row[0]["what"], sorted(bars, key=rank), y)
            y += (len(bars) + 1) * BAR_PITCH + 10
    if not shapes:
        raise SystemExit("The results have no row that compares two figures.")
    machine = "; ".join(r["text"] for r in rows.get("machine", []) if r["kind"] == "note")
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" '
            + f'font-family="sans-serif" font-size="12" fill="{INK}">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            label(MARGIN, y + 8, machine, 'font-size="11"'),
            "</svg>\n",
        ]
    )


def rank(bar: Record) -> int:
    return [OURS, RIVAL, LIMIT].index(color_of(bar["who"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files written by --json")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SVG file to write")
    arguments = parser.parse_args()
    rows = {name: row for path in arguments.results for name, row in read_rows(path).items()}
    arguments.output.write_text(draw(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
