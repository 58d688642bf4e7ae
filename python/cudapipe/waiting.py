# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lets Ctrl-C interrupt a call that sleeps in C, by making that call on another thread."""

import os
import queue
import threading
from collections.abc import Callable
from typing import Any

# Every wait wakes this often. A signal that another thread received wakes nothing by itself.
WAKE_SECONDS = 0.1

# The inboxes of the helper threads that have nothing to do.
_idle: list["queue.SimpleQueue[Call]"] = []
os.register_at_fork(after_in_child=_idle.clear)


class Call:
    """A function that runs on a helper thread, to its end, even if its caller stops waiting."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._work = [function, *arguments]
        self._outcome: list[tuple[Any, BaseException | None]] = []
        self._running = threading.Lock()
        self._running.acquire()
        self.finished = False
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = queue.SimpleQueue()
            try:
                threading.Thread(target=_serve, args=[inbox], name="cudapipe", daemon=True).start()
            except RuntimeError:
                # Python 3.12 starts no thread once it has begun to exit.
                self._run(None)
                return
        inbox.put(self)

    def _run(self, inbox: "queue.SimpleQueue[Call] | None") -> None:
        try:
            self._outcome.append((self._work[0](*self._work[1:]), None))
        except BaseException as error:
            self._outcome.append((None, error))
        # The arguments may hold a frame, which its pool is waiting for.
        self._work.clear()
        if inbox is not None:
            _idle.append(inbox)
        self.finished = True
        self._running.release()

    def wait(self, seconds: float) -> bool:
        """Says whether it finished in that time."""
        return self.finished or self._running.acquire(timeout=seconds)

    def result(self) -> Any:
        """Waits, and returns or raises what the function did. Call it once."""
        while not self.wait(WAKE_SECONDS):
            pass
        if self._outcome[0][1] is not None:
            # Held in a variable, it would be in a cycle with its own traceback.
            raise self._outcome.pop()[1]  # type: ignore[misc]
        return self._outcome.pop()[0]


def _serve(inbox: "queue.SimpleQueue[Call]") -> None:
    while True:
        inbox.get()._run(inbox)


def interruptibly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls the function. Only the main thread sees Ctrl-C, so any other calls it directly."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    return Call(function, *arguments).result()
