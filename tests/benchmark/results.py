# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the benchmark's JSON, and writes the same for the benchmarks that are in Python.

A file is a list of records. Each names its `row`, and has a `kind` and a `what`.

    row       begins a row, which `what` describes
    figure    has `who`, `value`, `spread` and `unit`. A number that is not known is null
    target    has `value`, `bound`, `target` and `outcome`
    note      has `text`
    failure   says that the row went wrong, so that none of its figures count
"""

import contextlib
import json
import math
import statistics
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

Record = dict[str, Any]
Rows = dict[str, list[Record]]


def read_rows(path: Path) -> Rows:
    """The records of each row that ran to its end."""
    rows: Rows = {}
    for record in json.loads(path.read_text(encoding="utf-8")):
        rows.setdefault(record["row"], []).append(record)
    return {name: row for name, row in rows.items() if all(r["kind"] != "failure" for r in row)}


def percentile(samples: Sequence[float], percent: float) -> float:
    return sorted(samples)[math.ceil(percent / 100 * len(samples)) - 1]


def spread_of(samples: Sequence[float]) -> float | None:
    """Half the distance from the 10th percentile to the 90th."""
    return (percentile(samples, 90) - percentile(samples, 10)) / 2 if len(samples) > 1 else None


def format_value(value: float | None, spread: float | None = None) -> str:
    """Three digits, or all those before the point."""
    if value is None:
        return "not measured"
    is_count = spread is None and value == round(value)
    decimals = 0 if is_count or abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:.{decimals}f}" + ("" if spread is None else f" ± {spread:.{decimals}f}")


class Report:
    """Prints results, and saves them after each row if it has a path."""

    def __init__(self, path: Path | None) -> None:
        self.has_failed = False
        self._path = path
        self._records: list[Record] = []
        self._row = ""

    @contextlib.contextmanager
    def row(self, name: str, about: str) -> Iterator[None]:
        """An exception fails this row, and spares the next."""
        self._row = name
        self._add("row", about, f"{name}: {about}")
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self.has_failed = True
            self._add("failure", repr(error), f"  [FAILED] {name}: {error!r}")
        if self._path:
            self._path.write_text(json.dumps(self._records, indent=1), encoding="utf-8")

    def figure(
        self, who: str, what: str, value: float | None, unit: str, spread: float | None = None
    ) -> None:
        line = f"  {who} {what}: {format_value(value, spread)} {unit}"
        self._add("figure", what, line, who=who, value=value, spread=spread, unit=unit)

    def median(self, who: str, what: str, samples: Sequence[float], unit: str) -> float:
        """Reports the median of the samples as a figure, and gives it."""
        value = statistics.median(samples)
        self.figure(who, what, value, unit, spread_of(samples))
        return value

    def target(
        self, what: str, value: float, bound: Literal["at least", "at most"], target: float
    ) -> None:
        is_met = value >= target if bound == "at least" else value <= target
        outcome = "met" if is_met else "missed"
        line = f"  [{outcome}] {what}: {value:.4g} ({bound} {target:g})"
        self._add("target", what, line, value=value, bound=bound, target=target, outcome=outcome)

    def note(self, what: str, text: str) -> None:
        self._add("note", what, f"  {what}: {text}", text=text)

    def _add(self, kind: str, what: str, line: str, **fields: object) -> None:
        print(line.replace("±", "+-"), flush=True)
        self._records.append({"row": self._row, "kind": kind, "what": what, **fields})
