"""Tables of boxes, with a row for each object."""
