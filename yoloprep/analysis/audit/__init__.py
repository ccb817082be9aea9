"""Comparing labels with a model's predictions."""
