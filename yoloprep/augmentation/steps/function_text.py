"""Describe a user's function as text, by which --resume and shards notice that it has changed."""

import functools
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from types import LazyImportType
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest


def describe(function: Callable[..., Any]) -> str:
    """Return the function's source, with the plain values and the functions that it uses.

    Plain values are numbers, text, arrays, lists and dicts. Other objects give only their type.
    """
    seen: set[int] = set()

    def as_plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist() if value.dtype == object else xxh3_64_hexdigest(value.tobytes())
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return value.__func__
        is_new_function = inspect.isfunction(value) and id(value) not in seen
        if not is_new_function:
            return type(value).__name__
        seen.add(id(value))
        return [_source(value), value.__defaults__, value.__kwdefaults__, _used_by(value)]

    # A function may call itself, which `seen` ends. A list that holds itself has no description.
    with suppress(RecursionError):
        return json.dumps(function, default=as_plain, skipkeys=True, check_circular=False)
    return _source(function)


def _used_by(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the variables from outside a function that it names, less other modules' functions."""
    outside = inspect.getclosurevars(function)
    used = {}
    for name, value in sorted({**outside.globals, **outside.nonlocals}.items()):
        if isinstance(value, LazyImportType):
            value = value.resolve()
        if not inspect.isfunction(value) or value.__module__ == function.__module__:
            used[name] = value
    return used


def _source(function: Callable[..., Any]) -> str:
    """Return a function's text, or "" if Python does not have it."""
    with suppress(OSError, TypeError):
        return inspect.getsource(function)
    return ""
