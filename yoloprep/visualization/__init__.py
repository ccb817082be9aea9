"""Previews and HTML pages."""
