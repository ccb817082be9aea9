"""Declare how a format is recognised and read."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source


class Precedence(IntEnum):
    """Which labels count where a source holds several formats: those of the greatest."""

    MASKS = 0  # they often lie beside other labels
    EXPORT = 1  # a table or a tool's own file, which often lies beside its conversion
    DATASET = 2


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The two functions that read a format, and what the rest of the program must know of it."""

    name: str  # as in the registry
    detect: Callable[[Source], bool]  # looks only at the start of a few files
    read: Callable[[Source], RawDataset]  # reports faults to the source's ledger
    suffix: str  # of its label files
    looks_for: str  # what `detect` looks for, to tell a user whose labels were not recognised

    lists_images: bool = False  # one label file describes many images
    precedence: Precedence = Precedence.DATASET
    omits_backgrounds: bool = False  # by the format's own rule, no label file means no objects
    is_self_contained: bool = False  # no other file in its folder can hold labels for its images
