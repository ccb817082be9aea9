"""A receipt reads back as it was saved, and a damaged one counts for nothing."""

import os
from collections import Counter
from pathlib import Path

import pytest

from yoloprep.core.findings import Finding, Ledger
from yoloprep.jobs.chunks import Chunk
from yoloprep.jobs.receipts import Receipt, Staging, Tally

NAME = os.fsdecode(b"caf\xe9.jpg")  # not UTF-8
CHUNK = Chunk(7, None, range(1))
RECEIPT = Receipt(
    Tally(
        ledger=Ledger([Finding("gif", NAME, f"{NAME} is a GIF", 3, NAME)], 5, Counter(tiny=2)),
        objects=Counter({(0, 4): 3}),
        images=Counter({0: 6}),
        new_images=1,
        backgrounds=2,
        with_provenance=3,
        sizes={NAME: 4, "link.jpg": 0},
        fingerprints={NAME: (4, 2**64 - 1), "link.jpg": (9, None)},
    ),
    index_parts={"train": b"\xff"},
    provenance=b"{}\n",
    clips=b"[]\n",
)


@pytest.fixture
def staging():
    Path(NAME).write_bytes(b"four")
    Path("link.jpg").touch()
    staging = Staging(".", ".")
    staging.save(CHUNK.number, RECEIPT)
    return staging


def test_a_receipt_reads_back(staging):
    assert staging.receipt(CHUNK) == RECEIPT
    assert staging.is_done(CHUNK)


@pytest.mark.parametrize("name", ["7", NAME], ids=["receipt", "file"])
@pytest.mark.parametrize("length", [0, 3])
def test_a_chunk_is_not_done_if_anything_is_cut_short(staging, name, length):
    os.truncate(name, length)
    assert not staging.is_done(CHUNK)
