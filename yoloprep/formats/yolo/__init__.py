"""YOLO and Darknet datasets."""
