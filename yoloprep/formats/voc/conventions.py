"""The ways in which VOC files count pixels, as `--voc-coords` names them."""

# What a file adds to each of the continuous x1, y1, x2, y2.
SHIFTS = {
    "raw": (0, 0, 0, 0),
    "devkit": (1, 1, 0, 0),  # the first and last pixel, counted from 1
    "shift": (1, 1, 1, 1),
}
