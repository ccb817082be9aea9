"""Draw docs/steps.jpg, which shows each augmentation on one image of the sample data."""

from pathlib import Path

from PIL import Image, ImageDraw

import yoloprep
from yoloprep.visualization.draw import class_colour
from yoloprep.visualization.sheet import save_sheet

ROOT = Path(__file__).parents[1]
SIDE = 224  # of each panel, in pixels
IMAGE = 2  # the index of the training image that is shown

# Each caption, and a recipe that always applies that step.
STEPS = {
    "the original": {},
    "--mosaic": {"mosaic": 1, "scale_centre": 0.6},
    "--mosaic-tiles 9": {"mosaic": 1, "mosaic_tiles": 9, "scale_centre": 0.5},
    "--mixup": {"mixup": 1},
    "--cutmix": {"cutmix": 1},
    "--copy-paste": {"copy_paste": 1, "copy_paste_mode": "mixup"},
    "--flip": {"fliplr": 1},
    "--flipud 1": {"flipud": 1},
    "--rot90": {"rot90": 1},
    "--degrees 30": {"degrees": 30},
    "--translate 0.3": {"translate": 0.3},
    "--scale 0.5": {"scale_centre": 0.6},
    "--shear 20": {"shear": 20},
    "--perspective 0.001": {"perspective": 0.001},
    "--jitter 0.2": {"jitter": 0.2},
    "--hsv": {"hsv_h": 0.015, "hsv_s": 0.7, "hsv_v": 0.4},
    "--brightness-contrast": {"brightness_contrast": 1},
    "--gamma": {"gamma": 1},
    "--clahe": {"clahe": 1},
    "--grey": {"grey": 1},
    "--channel-swap": {"bgr": 1},
    "--blur": {"blur": 1},
    "--median-blur": {"median_blur": 1},
    "--jpeg": {"jpeg": 1},
}


def panel(strengths):
    """Apply one step to the image, and draw the boxes that result."""
    recipe = yoloprep.Recipe(imgsz=SIDE, **strengths)
    samples = yoloprep.Samples(ROOT / "sample_data/voc", recipe)
    sample = samples[IMAGE]
    picture = Image.fromarray(sample.image)
    pen = ImageDraw.Draw(picture)
    for box, label in zip(sample.boxes, sample.labels, strict=True):
        pen.rectangle(box.tolist(), outline=class_colour(samples.classes[label]), width=2)
    return picture


if __name__ == "__main__":
    panels = [panel(strengths) for strengths in STEPS.values()]
    save_sheet(str(ROOT / "docs/steps.jpg"), panels, list(STEPS))
