"""Which images a preview shows."""

from pathlib import Path

import files
from running import run


def test_preview_filters_and_is_seeded(sample):
    def shown(options):
        return run(f"preview {sample}/voc -o sheet.png {options}")["shown"]

    run(f"convert voc2yolo {sample}/voc -o yolo")
    labels = files.labels("yolo")
    dogs = [f"{key}.jpg" for key, own in labels.items() if "dog" in dict(own)]
    assert shown("--class dog") == dogs
    assert shown("--in-split val") == [f"{key}.jpg" for key in labels if key.startswith("val")]
    assert shown(f"--name {Path(dogs[0]).stem}") == dogs[:1]
    assert shown("--count 3") == shown("--count 3") != shown("--count 3 --seed 1")
