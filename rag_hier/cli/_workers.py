"""Choose where the blocks of Dask arrays are computed."""

import contextlib
import re
import sys
from collections.abc import Iterator

from rag_hier.io._blocks import extra

_SECONDS_TO_CONNECT = 10


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send all Dask work to a scheduler. With no address it stays on this process's threads."""
    if address is None or address == "local":
        yield
        return
    if not re.fullmatch(r"(\w+://)?[^/\s]+:\d+", address):
        raise ValueError(f"--scheduler takes an address such as tcp://host:8786, not {address}")
    distributed = extra("distributed")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except OSError as error:
        raise OSError(f"no Dask scheduler answers at {address}; is it running?") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _SECONDS_TO_CONNECT)
        except TimeoutError as error:
            raise OSError(f"the Dask scheduler at {address} has no workers") from error
        yield


def block_progress(lazy: bool) -> contextlib.AbstractContextManager[object]:
    """On a terminal, a bar for each long computation on local threads."""
    if not (lazy and sys.stderr.isatty()):
        return contextlib.nullcontext()
    from tqdm.dask import TqdmCallback

    return TqdmCallback(desc="blocks", unit="task", leave=False, delay=1)
