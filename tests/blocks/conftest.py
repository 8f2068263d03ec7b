import pytest

dask = pytest.importorskip("dask")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Keep the tests' tiny chunks, which would otherwise be joined."""
    monkeypatch.setattr("rag_hier.features._lazy.LEAST_SIDE", {2: 1, 3: 1})


@pytest.fixture
def unreadable():
    """Make Dask arrays that fail the test if any block is computed."""
    import dask.array as da

    def refuse(block):
        pytest.fail("the array was read")

    def make(shape, chunks=16, dtype="u1"):
        zeros = da.zeros(shape, chunks=chunks, dtype=dtype)
        return zeros.map_blocks(refuse, meta=zeros._meta)

    return make
