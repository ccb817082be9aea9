"""Seeded random shapes, within 100×100 pixels."""

import numpy as np
from hypothesis import strategies as st

generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_boxes(rng, count=20):
    corner = rng.uniform(0, 50, (count, 2))
    return np.hstack([corner, corner + rng.uniform(2, 50, (count, 2))])


def random_ring(rng, count=9):
    """A polygon that does not cross itself, and is seldom convex."""
    angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    return rng.uniform(40, 60, 2) + directions * rng.uniform(8, 40, (count, 1))
