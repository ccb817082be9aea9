"""The report's gallery of labelled images."""

from dataclasses import dataclass

from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.visualization.pages import data_url
from yoloprep.visualization.pictures import labelled_pictures
from yoloprep.workers import Workers

GALLERY_COUNT = 96
# The longer sides, in pixels, of the gallery's pictures and of those in the other sections.
_PICTURE_SIDE = 400
THUMBNAIL_SIDE = 200


@dataclass(frozen=True)
class GalleryImage:
    """A picture with its labels drawn, and what the page filters it by."""

    name: str
    split: str
    size: list[int]  # the width and height of the original
    object_count: int
    labels: list[int]  # the distinct class indices
    url: str


def make_gallery(sample: Dataset, workers: Workers) -> list[GalleryImage]:
    """Draw every image of the sample."""
    gallery = []
    for row, picture in enumerate(labelled_pictures(sample, _PICTURE_SIDE, workers)):
        labels = sample.objects.label[sample.starts[row] : sample.starts[row + 1]]
        image = GalleryImage(
            name=sample.images.name[row],
            split=SPLITS[sample.images.split[row]],
            size=sample.images.size[row].tolist(),
            object_count=len(labels),
            labels=sorted(set(labels.tolist())),
            url=data_url(picture),
        )
        gallery.append(image)
    return gallery
