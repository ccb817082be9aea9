"""Recognise and explain label files that no reader took."""
