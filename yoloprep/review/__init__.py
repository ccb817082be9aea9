"""Looking at a dataset: check, stats, preview and report."""
