"""Write a .npy file in parts, from any number of workers.

Rows are written in place. The header comes last, so that no unfinished file opens as a whole one.
"""

import io
from collections.abc import Sequence

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.files.folder import Folder

_HEADER_BYTES = 128  # of a .npy file with as few dimensions as ours


def write_rows(folder: Folder, name: str, first: int, rows: Array) -> None:
    """Write consecutive rows of an array, starting at row `first`."""
    data = np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data
    folder.patch(name, _HEADER_BYTES + first * rows[0].nbytes, data)


def write_header(folder: Folder, name: str, shape: Sequence[int], dtype: str) -> None:
    """Complete a file whose rows are all written. `dtype` is a type string, such as `<f4`."""
    header = io.BytesIO()
    fields = {"descr": dtype, "fortran_order": False, "shape": tuple(shape)}
    np.lib.format.write_array_header_1_0(header, fields)
    assert header.tell() == _HEADER_BYTES
    folder.patch(name, 0, header.getvalue())
