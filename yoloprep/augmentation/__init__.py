"""Make new images. Each is planned as a Scene, then projected to labels and rendered to pixels.

Here, to *choose* is to pick at random, and to *render* is to make pixels. Nothing is stored.
"""
