"""Predict boxes with facebook/detr-resnet-50, as input for audit_quality.py.

    python benchmarks/detr_predictions.py IMAGES OUT.json [--voc]

It needs torch, torchvision, transformers and timm, which yoloprep itself does not. OUT.json is a
COCO dataset with scores.
"""

import argparse
import json
from pathlib import Path

import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModelForObjectDetection

MODEL = "facebook/detr-resnet-50"
LOWEST_SCORE = 0.01

VOC_NAMES = {
    "airplane": "aeroplane",
    "couch": "sofa",
    "dining table": "diningtable",
    "motorcycle": "motorbike",
    "potted plant": "pottedplant",
    "tv": "tvmonitor",
}
SHARED_NAMES = "bicycle bird boat bottle bus car cat chair cow dog horse person sheep train"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--voc", action="store_true", help="keep only Pascal VOC's classes")
    parser.add_argument("--side", type=int, default=512, help="the shorter side, in pixels")
    args = parser.parse_args()

    size = {"shortest_edge": args.side, "longest_edge": 2 * args.side}
    processor = AutoImageProcessor.from_pretrained(MODEL, size=size)
    model = AutoModelForObjectDetection.from_pretrained(MODEL).eval()
    names = {number: name for number, name in model.config.id2label.items() if name != "N/A"}
    if args.voc:
        kept = VOC_NAMES | {name: name for name in SHARED_NAMES.split()}
        names = {number: kept[name] for number, name in names.items() if name in kept}

    images = []
    annotations = []
    for image_id, path in enumerate(sorted(args.images.rglob("*.jpg"))):
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        images.append(
            {"id": image_id, "file_name": path.name, "width": image.width, "height": image.height}
        )
        for category, score, (x1, y1, x2, y2) in predict(model, processor, image):
            if category in names:
                annotation = {
                    "id": len(annotations),
                    "image_id": image_id,
                    "category_id": category,
                    "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
                    "score": round(score, 5),
                }
                annotations.append(annotation)
    categories = [{"id": number, "name": name} for number, name in names.items()]
    dataset = {"images": images, "categories": categories, "annotations": annotations}
    args.out.write_text(json.dumps(dataset))


def predict(model, processor, image):
    """Return the category, score and xyxy box of each object that the model finds."""
    with torch.inference_mode():
        outputs = model(**processor(images=image, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(
        outputs, threshold=LOWEST_SCORE, target_sizes=[(image.height, image.width)]
    )
    columns = [found[key].tolist() for key in ("labels", "scores", "boxes")]
    return zip(*columns, strict=True)


if __name__ == "__main__":
    main()
