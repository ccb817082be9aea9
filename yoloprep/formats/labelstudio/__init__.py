"""Label Studio's tasks, and the labelling configuration that goes with them."""
