"""COCO JSON: one file for each split, which may be larger than memory."""
