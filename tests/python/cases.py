# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a module's test_ functions and reports them as TAP. Arguments are patterns to select by."""

import faulthandler
import fnmatch
import sys
import traceback
from unittest import SkipTest

TIMEOUT_SECONDS = 300


def main(namespace):
    names = [
        name
        for name in namespace
        if name.startswith("test_") and any(fnmatch.fnmatch(name, p) for p in sys.argv[1:] or "*")
    ]
    failed = False
    for number, name in enumerate(names, 1):
        faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
        try:
            namespace[name]()
            print(f"ok {number} {name}", flush=True)
        except SkipTest as reason:
            print(f"ok {number} {name} # SKIP {reason}", flush=True)
        except Exception:
            traceback.print_exc()
            print(f"not ok {number} {name}", flush=True)
            failed = True
    print(f"1..{len(names)}")
    sys.exit(failed)
