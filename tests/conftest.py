import os

import pytest


@pytest.fixture
def seeds():
    """``seeds(n)`` is ``range(n)``, or far fewer with the JIT off."""
    step = 16 if os.environ.get("NUMBA_DISABLE_JIT") == "1" else 1
    return lambda count: range(-(-count // step))
