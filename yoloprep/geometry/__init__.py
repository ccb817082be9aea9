"""All arithmetic on boxes, polygons, masks and transforms."""
