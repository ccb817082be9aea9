"""Feed a training loop from memory. `api/samples.py` puts these parts together."""
