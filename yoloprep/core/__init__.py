"""Errors, findings, seeds and array helpers, which every other package uses."""
