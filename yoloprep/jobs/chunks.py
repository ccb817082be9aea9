"""Cut a job into chunks of outputs, and group those for shards and workers.

The cut depends on the job alone, so any run can finish the chunks that another left.
"""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from yoloprep.jobs.work import Block, Stage

_FEWEST_CHUNKS = 64  # in a stage, if it has as many outputs


class Chunk(NamedTuple):
    """Consecutive outputs of one block, which are finished and recorded together."""

    number: int  # within the whole job
    block: Block
    outputs: range


Batch = list[Chunk]  # consecutive chunks of one block, which one worker does


def cut(stages: Sequence[Stage]) -> list[list[Chunk]]:
    """Return the chunks of each stage."""
    chunked = []
    number = 0
    for stage in stages:
        total = sum(block.outputs for block in stage)
        longest = max(1, total // _FEWEST_CHUNKS)
        chunks = []
        for block in stage:
            length = min(longest, block.producer.CHUNK)
            for start in range(0, block.outputs, length):
                stop = min(start + length, block.outputs)
                chunks.append(Chunk(number, block, range(start, stop)))
                number += 1
        chunked.append(chunks)
    return chunked


def divide[T](items: list[T], count: int) -> list[list[T]]:
    """Divide the items into `count` consecutive parts, as equal as can be."""
    edges = [len(items) * part // count for part in range(count + 1)]
    return [items[start:stop] for start, stop in pairwise(edges)]


def batches(chunks: list[Chunk], workers: int) -> list[Batch]:
    """Group the chunks by block, so that each source image is decoded once.

    Blocks that are left over after the last full round are divided, so that no worker idles.
    """
    by_block = [list(group) for _, group in groupby(chunks, lambda chunk: id(chunk.block))]
    left_over = len(by_block) % workers
    if not left_over:
        return by_block
    parts_each = math.ceil(workers / left_over)
    parts = [part for batch in by_block[-left_over:] for part in divide(batch, parts_each)]
    return by_block[:-left_over] + [part for part in parts if part]
