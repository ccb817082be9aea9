"""Folders of YOLOv1 target tensors, with a folder of .npy arrays for each split."""
