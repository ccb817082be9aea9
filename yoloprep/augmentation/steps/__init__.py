"""The steps that edit a scene. `augmentation/pipeline.py` lists them in the order that they run."""
