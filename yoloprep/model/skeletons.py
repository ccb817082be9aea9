"""What the keypoints of a class mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}
_SIDE = re.compile("(?<![a-z])(left|right|[lr](?![a-z]))")
_CAMEL_CASE_JOINT = re.compile("(?<=[a-z])(?=[A-Z])")
_COCO_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_COCO_NAMES = ("nose", *(f"{side}_{part}" for part in _COCO_PAIRS for side in ("left", "right")))


def usual_order(names: list[str]) -> list[str]:
    """Sort keypoints' names if they are numbers, or those of COCO's people. Leave others."""
    if all(name.isdecimal() for name in names):
        return sorted(names, key=int)
    if all(name in _COCO_NAMES for name in names):
        return sorted(names, key=_COCO_NAMES.index)
    return names


class Skeleton(NamedTuple):
    names: tuple[str, ...]
    bones: tuple[tuple[int, ...], ...] = ()  # pairs of indices from 0
    flip: tuple[int, ...] = ()  # which keypoint each becomes in a mirror

    @classmethod
    def numbered(cls, count: int) -> Skeleton:
        """Return a skeleton for keypoints that have no names."""
        return cls(tuple(map(str, range(count))))

    @staticmethod
    def is_flip(order: Sequence[int], count: int) -> bool:
        """Tell whether `order` only swaps pairs among `count` keypoints."""
        indices = list(range(count))
        return sorted(order) == indices and [order[twin] for twin in order] == indices

    def flip_order(self) -> tuple[int, ...]:
        """Return `flip`, or work it out from left and right in the names; empty if unknown."""
        if self.flip:
            return self.flip
        names = [_CAMEL_CASE_JOINT.sub("_", name).casefold() for name in self.names]
        twins = [_SIDE.sub(lambda side: _OTHER_SIDE[side[1]], name) for name in names]
        if twins == names or not set(twins) <= set(names):
            return ()
        return tuple(names.index(twin) for twin in twins)
