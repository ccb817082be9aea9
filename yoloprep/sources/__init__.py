"""Find the files of a source, pair labels with images, and collect rows into columns."""
