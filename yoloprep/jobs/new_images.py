"""Store the samples that `augmentation` renders."""

from collections.abc import Iterable
from copy import replace
from dataclasses import dataclass
from functools import partial

from yoloprep.augmentation.samples import (
    Sample,
    SampleBlock,
    SampleRenderer,
    SampleSpec,
    as_dataset,
)
from yoloprep.core.findings import Ledger
from yoloprep.jobs.work import Block, Make, Producer, Sink, Stage
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images


@dataclass(frozen=True)
class NewImages(Producer):
    """Renders new images and stores them."""

    RENDERS = True
    CHUNK = 32

    spec: SampleSpec

    def start(self, block: Dataset) -> Make:
        return partial(_store_samples, self.spec.renderer(block))


@dataclass(frozen=True)
class NetworkInput(NewImages):
    """Stores stretched pixels beside the source's own labels.

    Tensors hold labels as fractions of the image, which stretching leaves as they were.
    """

    def start(self, block: Dataset) -> Make:
        renderer = self.spec.renderer(block)
        keep_labels = Producer().start(block)

        def make(outputs: range, sink: Sink) -> Dataset:
            if sink.renders:
                for sample in renderer.samples(outputs, Ledger()):
                    _store_pixels(sample, block.images, replace(sink, ledger=Ledger()))
            return keep_labels(outputs, sink)

        return make


def stage_of(blocks: Iterable[SampleBlock]) -> Stage:
    """Return the stage that renders and stores these blocks."""
    return [Block(block.rows, block.outputs, NewImages(block.spec)) for block in blocks]


def _store_samples(renderer: SampleRenderer, outputs: range, sink: Sink) -> Dataset:
    """Store each image as soon as it is rendered, and return the labels of all."""
    images = renderer.block.images
    stored = []
    for sample in renderer.samples(outputs, sink.ledger, with_pixels=sink.renders):
        name = _store_pixels(sample, images, sink)
        stored.append(sample._replace(name=name, pixels=None))
    if sink.writer.HOLDS_IMAGES:
        for sample in stored:
            path = sink.writer.images.image_path(int(images.split[sample.source]), sample.name)
            sink.provenance.append(replace(sample.provenance, image=path).line())
        sink.new_images += len(stored)
    return as_dataset(renderer.block, stored)


def _store_pixels(sample: Sample, images: Images, sink: Sink) -> str:
    """Store a sample's pixels, and return its file name."""
    if sample.pixels is None:  # a dry run, which only needs a likely name
        return f"{sample.name}.jpg"
    split = int(images.split[sample.source])
    number = int(images.number[sample.source])
    return sink.writer.store_new(
        sink.folder, sample.pixels, sample.objects, split, sample.name, number, sink.ledger
    )
