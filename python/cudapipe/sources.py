# SPDX-License-Identifier: LGPL-2.1-or-later
"""Batches from many files and cameras, which may come and go."""

import contextlib
import itertools
import operator
import os
import threading
import time
import warnings
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from .address import Address
from .batch import Batch
from .errors import Error, SourceError
from .keywords import Size, describe_tensor, spell_properties
from .library import Cudapipe, Gst
from .pipeline import Pipeline
from .source import Policy, Source, SourceStats
from .waiting import WAKE_SECONDS

Uri = str | os.PathLike[str]

_MOST_SOURCES = 1000
_MOST_ROWS = 4096
# Reports wait for the thread that iterates, which may never come.
_MOST_REPORTS = 1000
# How long closing waits for a source that is stuck, as in opening a file on a dead server.
_PATIENCE_SECONDS = 5
# cudabatch ends when all its pads have. This one never does, so a source can always be added.
_IDLE_PAD = f"sink_{2**32 - 1}"


def _close(process: int, pipeline: Pipeline, running: list[Source]) -> None:
    if os.getpid() != process:
        return
    for source in running:
        source.stopping.set()
    pipeline.close()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for source in running:
        if source.thread is not threading.current_thread():
            source.thread.join(max(deadline - time.monotonic(), 0))


def _check_ranges(properties: Mapping[str, Any]) -> None:
    """GObject would only warn of a number that is out of range, and keep the default."""
    element = Gst.ElementFactory.make("cudabatch")
    for name, value in properties.items():
        spec = element and element.find_property(name.replace("_", "-"))
        is_number = isinstance(value, int | float) and hasattr(spec, "minimum")
        if is_number and not spec.minimum <= value <= spec.maximum:
            raise ValueError(f"{name} must be from {spec.minimum} to {spec.maximum}, not {value}.")


class Sources:
    """Decodes files and URIs, and iterates over batches of their frames until all have ended.

    A live source that fails, or sends nothing for `timeout` seconds, is connected again, up to
    `retries` times in a row. Trouble with a source is a RuntimeWarning. With errors="raise" it is a
    SourceError, after which iteration can go on, and a function is called with that instead.

    `size` is (width, height), and other keywords are cudabatch's properties. One thread iterates,
    and any may add and remove sources.
    """

    def __init__(
        self,
        uris: Uri | Iterable[Uri] = (),
        *,
        size: Size,
        dtype: Any = "float32",
        layout: str = "NCHW",
        batch_size: int | None = None,
        device: int = 0,
        timeout: float = 10,
        retries: int | None = None,
        errors: Literal["warn", "raise"] | Callable[[SourceError], object] = "warn",
        **properties: Any,
    ) -> None:
        addresses = [
            Address(uri) for uri in ([uris] if isinstance(uris, str | os.PathLike) else uris)
        ]
        rows = max(len(addresses), 1) if batch_size is None else operator.index(batch_size)
        if not 1 <= rows <= _MOST_ROWS:
            raise ValueError(f"batch_size must be from 1 to {_MOST_ROWS}, not {rows}.")
        if len(addresses) > _MOST_SOURCES:
            raise ValueError(f"There can be at most {_MOST_SOURCES} sources at a time.")
        if not timeout > 0 or (retries is not None and retries < 0):
            raise ValueError("timeout must be more than 0, and retries cannot be less.")
        if errors not in ("warn", "raise") and not callable(errors):
            raise ValueError(f'errors must be "warn", "raise" or a function, not {errors!r}.')
        if operator.index(device) < 0:
            raise ValueError(f"{device} is not the number of a GPU.")

        settings = spell_properties({**properties, "name": "batch", "cuda_device_id": device})
        _check_ranges(properties)
        self._pipeline = Pipeline(
            "cudabatch "
            + " ".join(f'{name}="{text}"' for name, text in settings.items())
            + f" ! {describe_tensor(size, dtype, layout, rows)}"
            " ! appsink name=sink sync=false async=false max-buffers=1 enable-last-sample=false"
        )
        self._batch = self._pipeline["batch"]
        self._batch.request_pad_simple(_IDLE_PAD)
        self._sink = self._pipeline["sink"]
        # A sample stays here until `read` returns it, so that Ctrl-C cannot lose it.
        self._pulled: list[Gst.Sample] = []
        self._n_batches = 0
        self._errors = errors
        self._reports: deque[SourceError] = deque(maxlen=_MOST_REPORTS)
        self._policy = Policy(timeout, retries, self._reports.append)
        self._ids = itertools.count()
        self._lock = threading.RLock()
        self._active: dict[int, Source] = {}
        self._finished: dict[int, SourceStats] = {}
        self._running: list[Source] = []  # also those that were removed, and are still stopping
        self._close = weakref.finalize(self, _close, os.getpid(), self._pipeline, self._running)

        self._pipeline.start()
        self._context = Cudapipe.Context.get_for_element(self._batch)
        for address in addresses:
            self._add(address)

    def __enter__(self) -> "Sources":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> "Sources":
        return self

    def __next__(self) -> Batch:
        batch = self.read()
        if batch is None:
            raise StopIteration
        return batch

    def read(self, timeout: float | None = None) -> Batch | None:
        """The next batch, or None once every source has ended or been removed.

        Raises TimeoutError if none comes in `timeout` seconds. After that, or after Ctrl-C, a new
        call goes on from there.
        """
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"The timeout must be 0 or more seconds, not {timeout}.")
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while self._close.alive:
            # A source reports its trouble before it ends.
            is_over = not self._retire_drained()
            # This raises cudabatch's own error, of which the sources' would only be consequences.
            with self._unless_closed():
                self._pipeline.start()
            self._deliver_reports()
            if is_over and not self._active and not self._pulled:
                return None
            self._pull(min(max(deadline - time.monotonic(), 0), WAKE_SECONDS))
            for sample in self._pulled:
                batch = Batch(sample)
                self._count_delivered(batch)
                self._pulled, self._n_batches = [], self._n_batches + 1
                return batch
            if time.monotonic() >= deadline:
                raise TimeoutError(f"No batch came in {timeout} s.")
        return None

    def add(self, uri: Uri) -> int:
        """Starts another source, and gives its id. Ids count from 0, and are never used again."""
        return self._add(Address(uri))

    def remove(self, id: int) -> None:
        """Stops a source with no wait, and forgets it. Batches already made may still have it."""
        with self._lock:
            if self._finished.pop(id, None) is None:
                source = self._active.pop(id)
                source.stopping.set()
                self._batch.release_request_pad(source.pad)

    @property
    def stats(self) -> dict[int, SourceStats]:
        """How each source is doing, by id. One that has ended stays until it is removed."""
        with self._lock:
            now = {id: source.stats for id, source in self._active.items()}
            return dict(sorted((self._finished | now).items()))

    def close(self) -> None:
        """Stops every source. Batches and their frames stay valid."""
        with self._lock:
            self._close()
            self._pulled = []

    def _add(self, address: Address) -> int:
        with self._lock:
            if not self._close.alive:
                raise Error("The sources are closed.")
            if len(self._active) >= _MOST_SOURCES:
                raise Error(f"There can be at most {_MOST_SOURCES} sources at a time.")
            id = next(self._ids)
            pad = self._batch.request_pad_simple(f"sink_{id}")
            self._active[id] = Source(id, address, self._context, pad, self._policy)
            self._running.append(self._active[id])
            return id

    @contextlib.contextmanager
    def _unless_closed(self) -> Iterator[None]:
        """Another thread may close the pipeline at any moment."""
        try:
            yield
        except Error:
            if self._close.alive:
                raise

    def _pull(self, seconds: float) -> None:
        """Waits for a sample, unless one is held already.

        Python raises KeyboardInterrupt as soon as a call into C returns, which would drop its
        result. So the call that waits and the one that stores are joined in C, by `map`.
        """
        if not self._pulled:
            samples = map(self._sink.try_pull_sample, [int(seconds * Gst.SECOND)])
            self._pulled.extend(filter(None, samples))

    def _count_delivered(self, batch: Batch) -> None:
        for id, rows in Counter(batch.sources).items():
            if source := self._active.get(id):
                source.count_delivered(self._n_batches, rows)

    def _retire_drained(self) -> bool:
        """Says whether any source is left."""
        with self._lock:
            self._running[:] = [source for source in self._running if source.is_running]
            for id, source in list(self._active.items()):
                if source.is_drained:
                    self._finished[id] = source.stats
                    del self._active[id]
                    self._batch.release_request_pad(source.pad)
            return bool(self._active)

    def _deliver_reports(self) -> None:
        while self._reports:
            report = self._reports.popleft()
            if callable(self._errors):
                self._errors(report)
            elif self._errors == "raise":
                raise report
            else:
                warnings.warn(str(report), RuntimeWarning, stacklevel=4)
