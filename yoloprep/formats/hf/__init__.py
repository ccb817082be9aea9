"""Hugging Face image folders: the images of a split, beside its metadata.jsonl."""
