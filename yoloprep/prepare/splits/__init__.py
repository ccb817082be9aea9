"""Make train, val and test splits, keep them stable, and keep them apart."""
