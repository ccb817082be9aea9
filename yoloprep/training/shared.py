"""Memory that a process shares with the workers that it starts, however it starts them."""

import os
import pickle
import struct
import sys
import weakref
import zlib
from multiprocessing.context import get_spawning_popen
from multiprocessing.sharedctypes import RawArray
from typing import Any

_HEADER = struct.Struct("<II")  # the checksum and the length of a pickled value
_SPARE_BYTES = 1 << 20  # for later values that are longer than the first


class SharedBytes:
    """A buffer that child processes share. Any other pickle of it holds a copy."""

    def __init__(self, size: int) -> None:
        self._array = RawArray("B", size)

    @property
    def view(self) -> memoryview:
        return memoryview(self._array).cast("B")

    def __getstate__(self) -> Any:
        is_for_child = get_spawning_popen() is not None
        return self._array if is_for_child else bytes(self.view)

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, bytes):
            self._array = RawArray("B", len(state))
            self.view[:] = state
        else:
            self._array = state


class SharedValue[T]:
    """A small value whose changes reach child processes that are already running.

    A child that sets the value, or starts children itself, gets one of its own. Each rank of a job
    thus reaches its own workers, and no other rank's.
    """

    def __init__(self, value: T) -> None:
        self._owner: int | None = None  # the process that may write to the buffer
        self._header = b""  # of the value that was last unpickled
        self._value = value
        self.set(value)
        _VALUES.add(self)

    def set(self, value: T) -> None:
        data = pickle.dumps(value)
        if self._owner != os.getpid():
            self._owner = os.getpid()
            self._buffer = SharedBytes(len(data) + _SPARE_BYTES)
        record = _HEADER.pack(zlib.crc32(data), len(data)) + data
        self._buffer.view[: len(record)] = record

    def get(self) -> T:
        view = self._buffer.view
        while (header := bytes(view[: _HEADER.size])) != self._header:
            checksum, length = _HEADER.unpack(header)
            data = bytes(view[_HEADER.size : _HEADER.size + length])
            if zlib.crc32(data) == checksum:  # else it is being written, and is read again
                self._value = pickle.loads(data)
                self._header = header
        return self._value

    def take_over(self) -> None:
        """Stop following the parent's value, so that children follow this process."""
        if self._owner != os.getpid():
            self.set(self.get())

    def __getstate__(self) -> dict[str, Any]:
        if get_spawning_popen() is not None:
            self.take_over()
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _VALUES.add(self)


def _take_over_all() -> None:
    for value in _VALUES:
        value.take_over()


_VALUES: weakref.WeakSet[SharedValue[Any]] = weakref.WeakSet()
if sys.platform != "win32":  # which cannot fork
    os.register_at_fork(before=_take_over_all)
