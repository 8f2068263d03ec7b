"""Small matrix products, kept on one thread."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

_LOCK = threading.RLock()


@contextlib.contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep NumPy's BLAS on the calling thread.

    Its own threads gain nothing on small matrices, and then spin for a tenth of a second on the
    cores that the next step needs. The limit is global, so callers take turns to set it.
    """
    with _LOCK, _controller().limit(limits=1, user_api="blas"):
        yield


@functools.cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
