"""Reading ahead in a thread. Decoders, encoders and kernels release the GIL, so their work overlaps."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

DEPTH = 8
"""Items held at most: enough to ride out a keyframe."""


@contextmanager
def read_ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Yield `items`, none of which is None, in order, with any error in its place."""
    source = iter(items)
    thread = ThreadPoolExecutor(1)

    def fetch() -> T | None:
        return next(source, None)

    def ready() -> Iterator[T]:
        pending = deque(thread.submit(fetch) for _ in range(DEPTH))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(fetch))
            yield item

    try:
        yield ready()
    finally:
        thread.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()  # its file and its progress bar go before any error is printed
