# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counts the test cases in Meson's testlog.json, where Meson itself counts only programs."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

TAP_CASE = re.compile(r"^(not )?ok\b[ \d-]*(.*?)(?:\s*#\s*SKIP\b\s*(.*))?$", re.M | re.I)


def list_cases(program: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yields the outcome and description of each case."""
    name, result = program["name"], program["result"]
    matches = list(TAP_CASE.finditer(program.get("stdout", "")))
    for match in matches:
        failed, case, skip_reason = match.groups()
        if failed:
            yield "failed", f"{name}: {case}"
        elif skip_reason is not None:
            yield "skipped", skip_reason
        else:
            yield "passed", case

    # A crash or a timeout leaves no line of its own.
    if result not in ("OK", "SKIP") and not any(match[1] for match in matches):
        yield "failed", f"{name}: {result}"
    elif not matches:
        yield ("passed" if result == "OK" else "skipped"), name


def main(log: Path) -> int:
    lines = log.read_text().splitlines() if log.exists() else []
    cases = [case for line in lines for case in list_cases(json.loads(line))]
    for (outcome, description), count in sorted(Counter(cases).items(), reverse=True):
        if outcome != "passed":
            print(f"{outcome} {count}: {description}")
    totals = Counter(outcome for outcome, _ in cases)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] or not cases else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
