"""Checks, statistics and comparisons of datasets."""
