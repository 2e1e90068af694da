"""A parallel map over forked workers, for large batches of pure work.

A process pool's workers outlive a killed parent, and keep its pipes open. These end at their next write.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Sequence[Item]], list[Result]]

PARALLEL_THRESHOLD = 100  # items
_MOST_WORKERS = 4
_BATCH = 32


def parallel_map(function: Work[Item, Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield a result for each item, in order.

    The function takes a batch and returns the results of all its items, or of as many of the first as fit
    in memory. It must not touch the database.
    """
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    workers = _workers() if len(items) >= PARALLEL_THRESHOLD else 1
    if workers == 1:
        yield from (result for batch in batches for chunk in _chunks(function, batch) for result in chunk)
        return
    import pickle

    children: list[tuple[int, BinaryIO]] = []
    try:
        for turn in range(workers):
            children.append(_start(function, batches[turn::workers]))
        for position, batch in enumerate(batches):
            while batch:
                try:
                    results = pickle.load(children[position % workers][1])
                except (EOFError, pickle.UnpicklingError):
                    results = function(batch)
                batch = batch[len(results) :]
                yield from results
    finally:
        for process, pipe in children:
            pipe.close()
            os.waitpid(process, 0)


def _chunks(function: Work[Item, Result], batch: Sequence[Item]) -> Iterator[list[Result]]:
    while batch:
        chunk = function(batch)
        batch = batch[len(chunk) :]
        yield chunk


def _workers() -> int:
    """Count the workers to start. Forking is safe only on Linux, and only in a process with one thread."""
    if sys.platform != "linux" or len(os.listdir("/proc/self/task")) > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def _start(function: Work[Item, Result], batches: Sequence[Sequence[Item]]) -> tuple[int, BinaryIO]:
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl

    reading, writing = os.pipe()
    try:  # noqa: SIM105
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
    except OSError:
        pass
    if (process := os.fork()) == 0:
        _work(function, batches, writing)
    os.close(writing)
    return process, open(reading, "rb")


def _work(function: Work[Item, Result], batches: Sequence[Sequence[Item]], writing: int) -> NoReturn:
    import pickle

    try:
        # Holding the index lock or another worker's pipe would keep it open after the parent has gone.
        os.closerange(0, writing)
        os.closerange(writing + 1, 1024)
        with open(writing, "wb") as pipe:
            for batch in batches:
                for chunk in _chunks(function, batch):
                    pickle.dump(chunk, pipe)
                    pipe.flush()
    finally:
        os._exit(0)
