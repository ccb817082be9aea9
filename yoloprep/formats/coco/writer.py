"""Write COCO JSON as a stream, so that no run holds all of it."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

import msgspec

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.files.paths import stem_of
from yoloprep.formats.coco import encoding
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer, without_first_comma
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import WriteOptions

_Ids = tuple[bytes, ...]  # of one piece's images, in JSON


class _Piece(msgspec.Struct):
    """Consecutive images and their annotations, as templates that lack only the ids."""

    images: bytes
    annotations: bytes
    ids: list[bytes | None]  # of the images, in JSON; None where one is to be numbered
    owners: list[int]  # each annotation's image, counted within the piece


class CocoWriter(Writer):
    """Writes one JSON file for each split."""

    LAYOUT = Layout(images="images/{split}", index="annotations/instances_{split}.json")
    MARKER = "annotations"
    TRAINER = "torchvision"
    HOLDS_SHAPES = True
    HOLDS_MASKS = True
    MIXES_SHAPES = True
    FLAGS_CROWDS = True

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        self._with_outlines = dataset.task in (None, "segment", "obb")
        self._category_ids = _category_ids(dataset, options)

    def class_ids(self) -> list[int]:
        return self._category_ids

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        ids = map(self._image_id, part.images.name.tolist(), part.images.id.tolist())
        piece = _Piece(
            images=encoding.image_template(part),
            annotations=encoding.annotation_template(part, self._category_ids, self._with_outlines),
            ids=[None if id is None else msgspec.json.encode(id) for id in ids],
            owners=part.objects.image.tolist(),
        )
        return msgspec.msgpack.encode(piece)

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        # The numbers run on from split to split.
        image_numbers = count(1)
        annotation_numbers = count(1)
        for split in self.splits:
            document = self._document(index, split, image_numbers, annotation_numbers)
            folder.stream(self.LAYOUT.index_file(split), document)

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        images = f"{out}/{self.LAYOUT.image_folder('train')}"
        labels = f"{out}/{self.LAYOUT.index_file('train')}"
        return [
            "from torchvision.datasets import CocoDetection",
            f"dataset = CocoDetection({images!r}, {labels!r})",
        ]

    def _image_id(self, name: str, source_id: int | str | None) -> int | str | None:
        """Return the id that --image-ids gives an image, or None if it is to be numbered."""
        match self.options.image_ids:
            case "stem":
                stem = stem_of(name)
                return int(stem) if stem.isdecimal() else stem
            case "source":
                if source_id is None:
                    raise UsageError(
                        f"--image-ids source needs COCO ids, and {name} has none; leave the"
                        " option out"
                    )
                return source_id
        return None

    def _document(
        self,
        index: Index,
        split: str,
        image_numbers: Iterator[int],
        annotation_numbers: Iterator[int],
    ) -> Iterator[bytes]:
        """Yield a split's JSON file, a piece at a time."""
        # pycocotools loses the images with numbers for ids, where others have text.
        as_text = self.options.image_ids != "count" and _has_text_ids(_pieces(index, split))
        image_ids: list[_Ids] = []
        yield b'{"info":{"description":"Written by yoloprep"},"licenses":[],\n"categories":'
        yield encoding.categories_json(self.header, self._category_ids)
        yield b',\n"images":['
        images = _image_lines(_pieces(index, split), image_numbers, as_text, image_ids)
        yield from without_first_comma(images)
        _require_unique(image_ids)
        yield b'],\n"annotations":['
        annotations = _annotation_lines(_pieces(index, split), annotation_numbers, image_ids)
        yield from without_first_comma(annotations)
        yield b"]}\n"


def _category_ids(dataset: Dataset, options: WriteOptions) -> list[int]:
    """Return each class's id: the source's, or else counted up from --category-ids."""
    if options.category_ids != "source" and not dataset.keeps_category_ids:
        first = int(options.category_ids or 1)
        return list(range(first, first + len(dataset.classes)))
    ids = [dataset.category_ids[name] for name in dataset.classes if name in dataset.category_ids]
    if len(set(ids)) < len(dataset.classes):
        raise UsageError(
            "--category-ids source needs one COCO id for every class; use --category-ids 1"
        )
    return ids


def _pieces(index: Index, split: str) -> Iterator[_Piece]:
    return map(msgspec.msgpack.Decoder(_Piece).decode, index(split))


def _has_text_ids(pieces: Iterator[_Piece]) -> bool:
    return any(id and id.startswith(b'"') for piece in pieces for id in piece.ids)


def _image_lines(
    pieces: Iterator[_Piece], numbers: Iterator[int], as_text: bool, image_ids: list[_Ids]
) -> Iterator[bytes]:
    """Yield each piece's images with their ids filled in, and append those to `image_ids`."""
    for piece in pieces:
        ids = tuple(id or b"%d" % next(numbers) for id in piece.ids)
        if as_text:
            ids = tuple(id if id.startswith(b'"') else b'"%s"' % id for id in ids)
        image_ids.append(ids)
        yield piece.images % ids


def _annotation_lines(
    pieces: Iterator[_Piece], numbers: Iterator[int], image_ids: list[_Ids]
) -> Iterator[bytes]:
    """Yield each piece's annotations, with their own ids and their images' filled in."""
    for piece, ids in zip(pieces, image_ids, strict=True):
        values: list[Any] = [None] * (2 * len(piece.owners))
        values[::2] = islice(numbers, len(piece.owners))
        values[1::2] = map(ids.__getitem__, piece.owners)
        yield piece.annotations % tuple(values)


def _require_unique(image_ids: list[_Ids]) -> None:
    for id, uses in Counter(chain.from_iterable(image_ids)).most_common(1):
        if uses > 1:
            raise UsageError(f"two images would get the id {id.decode()}; leave out --image-ids")
