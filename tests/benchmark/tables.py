#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fills the tables of docs/performance.md and README.md from the benchmark's JSON.

It replaces all that stands between <!-- figures: NAME --> and <!-- end of figures -->. A figure
that is in several files gets their median, and if they differ by over 1% a spread of at least half
their range.
"""

import argparse
import math
import re
import statistics
import sys
from pathlib import Path

from results import Record, Rows, format_value, read_rows
from table_layouts import BLOCKS, Cell, Figure, Note, Target

SOURCE = Path(__file__).resolve().parents[2]
PAGES = ["docs/performance.md", "README.md"]
BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end of figures -->)", re.DOTALL)
# A run that has one of these notes does not measure what the manual says.
UNFIT = ("emulated", "shrunk", "cut short")


class Results:
    def __init__(self, runs: list[Rows]) -> None:
        self._runs = runs
        self.missing: set[str] = set()
        self.unmeasured: set[str] = set()

    def notes(self, what: str) -> set[str]:
        """The texts of the notes of that name, in any row."""
        records = (record for rows in self._runs for row in rows.values() for record in row)
        return {r["text"] for r in records if r["kind"] == "note" and r["what"] == what}

    def show(self, cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        if isinstance(cell, tuple):
            return "".join(map(self.show, cell))
        if isinstance(cell, Note):
            notes = self._find(cell.row, "", cell.what)
            return " or ".join(sorted({note["text"] for note in notes})) or "not recorded"
        if isinstance(cell, Target):
            targets = self._find(cell.row, "", cell.what)
            return f"{targets[0]['bound']} {targets[0]['target']:g}{cell.unit}" if targets else ""
        return self._show_figure(cell)

    def _find(self, name: str, who: str, what: str) -> list[Record]:
        """One record from each run that has it. A row that was skipped has none."""
        rows = [rows[name] for rows in self._runs if name in rows]
        matches = ([r for r in row if (r.get("who", ""), r["what"]) == (who, what)] for row in rows)
        found = [records[0] for records in matches if records]
        if not rows:
            self.missing.add(f"The row {name} did not run, or failed.")
        elif not found and all(r["what"] != "not measured" for row in rows for r in row):
            self.missing.add(f'The row {name} has no figure "{f"{who} {what}".strip()}".')
        return found

    def _show_figure(self, figure: Figure) -> str:
        records = self._find(figure.row, figure.who, figure.what)
        values = [r["value"] * figure.scale for r in records if r["value"] is not None]
        spreads = [r["spread"] * figure.scale for r in records if r.get("spread") is not None]
        if not values:
            if records:
                self.unmeasured.add(f"{figure.row} could not measure {figure.who} {figure.what}.")
            return format_value(None)
        if not math.isclose(min(values), max(values), rel_tol=0.01):
            spreads.append((max(values) - min(values)) / 2)
        return format_value(statistics.median(values), max(spreads, default=None)) + figure.unit


def draw_block(name: str, results: Results) -> str:
    if name not in BLOCKS:
        sys.exit(f"table_layouts.py has no block named {name}.")
    block = BLOCKS[name]
    if not isinstance(block, list):
        return results.show(block)
    lines = ["| " + " | ".join(map(results.show, cells)) + " |" for cells in block]
    return "\n".join([lines[0], "|---" * len(block[0]) + "|", *lines[1:]])


def fill(text: str, results: Results) -> str:
    """Blank lines keep a Markdown table apart from the comments around it."""
    return BLOCK.sub(lambda at: f"{at[1]}\n{draw_block(at[2], results)}\n\n{at[3]}", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files written by --json")
    parser.add_argument(
        "--into", type=Path, metavar="FOLDER", help="write copies there, from any results"
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help='write "not measured" for what the runs lack'
    )
    arguments = parser.parse_args()
    results = Results([read_rows(path) for path in arguments.results])

    for what in UNFIT:
        if not arguments.into and (texts := results.notes(what)):
            sys.exit(f"These results are not for the manual. The run was {what}: {min(texts)}.")
    if len(gpus := results.notes("GPU")) != 1:
        sys.exit(f"The results must name one GPU, and they name {sorted(gpus)}.")

    pages = {page: fill((SOURCE / page).read_text(encoding="utf-8"), results) for page in PAGES}
    shown = {at[2] for text in pages.values() for at in BLOCK.finditer(text)}
    if unused := sorted(BLOCKS.keys() - shown):
        sys.exit(f"No page has the comments for {', '.join(unused)}.")
    for line in sorted(results.unmeasured) + sorted(results.missing):
        print(line)
    if results.missing and not arguments.allow_missing:
        sys.exit("Nothing was written. Add a run that has those rows, or give --allow-missing.")
    for page, text in pages.items():
        path = arguments.into / Path(page).name if arguments.into else SOURCE / page
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
