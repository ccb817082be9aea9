"""Masks saved as images: alone in a folder, or beside the XML files of VOC."""
