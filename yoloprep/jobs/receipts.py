"""Receipts: the proof that a chunk is done, with all that completing the dataset needs of it."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import msgspec

from yoloprep.core.findings import Finding, Ledger
from yoloprep.files.folder import Fingerprint, Folder
from yoloprep.jobs.chunks import Chunk


@dataclass
class Tally:
    """The counts and files of one chunk, or of many."""

    ledger: Ledger = field(default_factory=Ledger)
    objects: Counter[tuple[int, int]] = field(default_factory=Counter)  # by split and class
    images: Counter[int] = field(default_factory=Counter)  # by split
    new_images: int = 0
    backgrounds: int = 0
    with_provenance: int = 0  # images
    sizes: dict[str, int] = field(default_factory=dict)  # in bytes, by file name
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)

    @classmethod
    def of(cls, receipts: Iterable[Receipt]) -> Self:
        """Return the sum over these receipts."""
        total = cls()
        for receipt in receipts:
            total._absorb(receipt.tally)
        return total

    def _absorb(self, other: Tally) -> None:
        self.ledger.absorb(other.ledger)
        self.objects.update(other.objects)
        self.images.update(other.images)
        self.new_images += other.new_images
        self.backgrounds += other.backgrounds
        self.with_provenance += other.with_provenance
        self.sizes |= other.sizes
        self.fingerprints |= other.fingerprints


class Receipt(NamedTuple):
    """What one chunk wrote."""

    tally: Tally
    index_parts: dict[str, bytes]  # its part of each split's index file
    provenance: bytes  # its lines of provenance.jsonl
    clips: bytes  # its lines of clips.jsonl


class Staging(NamedTuple):
    """The two folders of an unfinished run."""

    files: str
    receipts: str  # each is named by its chunk's number

    def save(self, number: int, receipt: Receipt) -> None:
        Folder(self.receipts).write(str(number), _encode(receipt))

    def receipt(self, chunk: Chunk) -> Receipt:
        with open(os.path.join(self.receipts, str(chunk.number)), "rb") as file:
            return _decode(file.read())

    def is_done(self, chunk: Chunk) -> bool:
        """Return whether the chunk has a receipt, and its files have their lengths.

        A machine that lost power may have kept only the receipt.
        """
        try:
            sizes = self.receipt(chunk).tally.sizes
            return all(os.lstat(f"{self.files}/{name}").st_size >= sizes[name] for name in sizes)
        except OSError, ValueError:
            return False


class _StoredFinding(msgspec.Struct):
    code: str
    file: bytes
    message: bytes
    line: int
    image: bytes


class _StoredReceipt(msgspec.Struct):
    """A receipt as MessagePack. Text that may hold a path is bytes, as a path need not be UTF-8."""

    objects_read: int
    objects_dropped: dict[str, int]
    findings: list[_StoredFinding]
    objects: dict[tuple[int, int], int]
    images: dict[int, int]
    new_images: int
    backgrounds: int
    with_provenance: int
    sizes: tuple[bytes, list[int]]
    fingerprints: tuple[bytes, list[Fingerprint]]
    index_parts: dict[str, bytes]
    provenance: bytes
    clips: bytes


def _encode(receipt: Receipt) -> bytes:
    tally = receipt.tally
    findings = [
        _StoredFinding(code, _to_bytes(file), _to_bytes(message), line, _to_bytes(image))
        for code, file, message, line, image, _ in tally.ledger.findings
    ]
    stored = _StoredReceipt(
        objects_read=tally.ledger.read,
        objects_dropped=tally.ledger.dropped,
        findings=findings,
        objects=tally.objects,
        images=tally.images,
        new_images=tally.new_images,
        backgrounds=tally.backgrounds,
        with_provenance=tally.with_provenance,
        sizes=_packed(tally.sizes),
        fingerprints=_packed(tally.fingerprints),
        index_parts=receipt.index_parts,
        provenance=receipt.provenance,
        clips=receipt.clips,
    )
    return msgspec.msgpack.encode(stored)


def _decode(data: bytes) -> Receipt:
    stored = msgspec.msgpack.decode(data, type=_StoredReceipt)
    findings = [
        Finding(
            code=finding.code,
            file=_to_text(finding.file),
            message=_to_text(finding.message),
            line=finding.line,
            image=_to_text(finding.image),
        )
        for finding in stored.findings
    ]
    tally = Tally(
        ledger=Ledger(findings, stored.objects_read, Counter(stored.objects_dropped)),
        objects=Counter(stored.objects),
        images=Counter(stored.images),
        new_images=stored.new_images,
        backgrounds=stored.backgrounds,
        with_provenance=stored.with_provenance,
        sizes=_unpacked(*stored.sizes),
        fingerprints=_unpacked(*stored.fingerprints),
    )
    return Receipt(tally, stored.index_parts, stored.provenance, stored.clips)


def _packed[T](by_name: dict[str, T]) -> tuple[bytes, list[T]]:
    """Return the file names, joined by NULs so that one call converts them all, and the values."""
    return _to_bytes("\0".join(by_name)), list(by_name.values())


def _unpacked[T](names: bytes, values: list[T]) -> dict[str, T]:
    return dict(zip(_to_text(names).split("\0"), values, strict=False))


def _to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
