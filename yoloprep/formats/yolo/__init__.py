"""YOLO and Darknet: a text file for each image, with coordinates in fractions of its size."""
