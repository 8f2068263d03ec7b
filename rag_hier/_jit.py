"""Compile hot loops, keep them on disk, and spread them over threads.

A `kernel` is called from Python and an `inline` helper from kernels. Neither counts references
to arrays, so a named tuple of arrays is free to pass around, and neither can allocate: the
Python caller makes the outputs and the scratch space.
"""

import contextlib
import functools
import hashlib
import itertools
import logging
import pickle
import re
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import caching, codegen, compiler, compiler_lock, registry, serialize
from numba.extending import register_jitable

T = TypeVar("T")
R = TypeVar("R")

ENABLED = not numba.config.DISABLE_JIT
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

_THREAD = threading.local()
_ROOT = Path(__file__).parent
_IMPORT = re.compile(r"^from rag_hier\.([\w.]+) import", re.MULTILINE)


def kernel(
    function: Any = None, *, allocates: bool = False, cached: bool = True, **options: Any
) -> Any:
    """Compile a function on its first call, free of the GIL, and cache it on disk.

    Parameters
    ----------
    function : callable
        The function, when used as a bare decorator.
    allocates : bool
        Let the function make arrays, at the price of reference counts and a slower compilation.
    cached : bool
        False for code that is not ours, whose changes we cannot follow.
    **options
        Further options of ``numba.njit``.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, cached=cached, **options)
    if not ENABLED:
        return function
    options = {"nopython": True, "nogil": True, "_nrt": allocates, **OPTIONS, **options}
    return (_Kernel if cached else registry.CPUDispatcher)(function, targetoptions=options)


def inline(function: T) -> T:
    """Let kernels call a function at no cost. Called from Python, it stays plain Python."""
    return _helper(function, forceinline=True)


def routine(function: T) -> T:
    """Like `inline`, but compiled as a real call: for long helpers with several callers."""
    return _helper(function, forceinline=False)


def _helper(function: T, forceinline: bool) -> T:
    options = {"_nrt": False, "forceinline": forceinline, "pipeline_class": _HelperCompiler}
    return register_jitable(**options, **OPTIONS)(function)


def n_threads() -> int:
    """The cores that this process may use, or ``NUMBA_NUM_THREADS`` if that is set."""
    return 1 if getattr(_THREAD, "alone", False) else numba.config.NUMBA_NUM_THREADS


@contextlib.contextmanager
def one_thread(alone: bool = True) -> Iterator[None]:
    """Let this thread start no others, as when Dask already keeps every core busy."""
    before, _THREAD.alone = getattr(_THREAD, "alone", False), alone
    try:
        yield
    finally:
        _THREAD.alone = before


def spans(size: int, grain: int = 1) -> list[tuple[int, int]]:
    """Split ``range(size)`` into one (start, stop) per thread, none shorter than `grain`."""
    count = max(1, min(n_threads(), size // max(1, grain)))
    return list(itertools.pairwise(size * i // count for i in range(count + 1)))


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply a function to each item, on all cores, and return the results in order.

    The threads last for one call, which makes this safe to nest and safe across a fork.
    """
    items = list(items)
    workers = min(n_threads(), len(items))
    if workers < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


class _HelperCompiler(compiler.Compiler):
    """Stops at LLVM's intermediate code, which each kernel links in and optimises with its own.

    Numba would optimise a helper and make machine code of it, and again within each helper that
    calls it. None of that code ever runs, and it takes half of the time.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _HelperLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _Kernel(registry.CPUDispatcher):
    """A Numba function with our cache, and one variant for read-only and writable arrays."""

    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, **options)
        self._cache = _Cache(function)
        self._aliases: set[tuple[Any, ...]] = set()

    def _compile_for_args(self, *args: Any) -> Any:
        entry = super()._compile_for_args(*map(_writable_twin, args))
        kinds = tuple(map(self.typeof_pyval, args))
        with compiler_lock.global_compiler_lock:
            if kinds not in self.overloads and kinds not in self._aliases:
                self._aliases.add(kinds)
                self._insert([kind._code for kind in kinds], entry, False)  # next time, no detour
        return entry


def _writable_twin(value: Any) -> Any:
    """A value that Numba types as it would this one, were its arrays writable."""
    if isinstance(value, np.ndarray) and value.flags.c_contiguous:
        return np.empty((0,) * value.ndim, value.dtype)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_writable_twin, value))
    return value


class _Cache(caching.NullCache):
    """One file per compiled variant, valid while the sources that it can reach are unchanged.

    Numba's own cache misses changes to a callee in another file, and its shared index can pair
    a signature with the wrong code when two processes write at once.
    """

    def __init__(self, function: Any) -> None:
        self.function = function

    @functools.cached_property
    def _codec(self) -> Any:
        return caching.CompileResultCacheImpl(self.function)  # RuntimeError: nowhere to write

    def _path(self, signature: Any, target: Any) -> Path:
        name = f"{self.function.__module__}.{self.function.__name__}"
        machine = target.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK
        variant = repr((signature, machine, self._codec.filename_base.rpartition(".")[2]))
        digest = hashlib.sha256(variant.encode()).hexdigest()[:16]
        return Path(self._codec.locator.get_cache_path(), f"{name}-{digest}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        stamp = _stamp(self.function.__module__)
        with contextlib.suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            saved = self._path(signature, context.codegen()).read_bytes()
            if saved.startswith(stamp):
                return self._codec.rebuild(context, pickle.loads(saved[len(stamp) :]))
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            if self._codec.check_cachable(result):
                path = self._path(signature, result.codegen)
                draft = path.with_name(uuid.uuid4().hex)
                code = serialize.dumps(self._codec.reduce(result))
                draft.write_bytes(_stamp(self.function.__module__) + code)
                draft.replace(path)


@functools.cache
def _stamp(module: str) -> bytes:
    """A digest of a module's source, and of every module of ours that it imports, however far."""
    reached = [module.removeprefix("rag_hier.")]
    for name in reached:
        reached += sorted(set(_IMPORT.findall(_source(name))) - set(reached))
    return hashlib.sha256("".join(map(_source, reached)).encode()).digest()


@functools.cache
def _source(name: str) -> str:
    path = _ROOT.joinpath(*name.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("rag_hier").warning("rag_hier: compiling on first use; later runs skip this")
