"""Record what each new image was made from."""

from yoloprep.augmentation.scene import Layer, Scene
from yoloprep.files.provenance import Original, ProvenanceRecord, SourceRecord
from yoloprep.geometry import transforms
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.checksums import checksum
from yoloprep.prepare.marks import names_a_copy


class ProvenanceRecorder:
    """Describes the scenes of one block, and reads each source's checksum once."""

    def __init__(self, block: Dataset) -> None:
        self._block = block
        self._checksums: dict[int, str | None] = {}

    def record(
        self, name: str, source: int, scene: Scene, *, with_checksums: bool
    ) -> ProvenanceRecord:
        """Return the record of a new image that joins the split of the image in row `source`."""
        images = self._block.images
        layers = scene.image_layers
        rows = [layer.source for layer in layers]
        originals = [each for row in rows for each in self._originals(row, with_checksums)]
        shows_a_copy = any(record and record.augmented for record in images.provenance[rows])
        return ProvenanceRecord(
            image=name,
            split=SPLITS[images.split[source]],
            size=scene.size,
            steps=dict(scene.params),
            sources=[self._source_record(layer) for layer in layers],
            originals=list(dict.fromkeys(originals)),
            augmented=names_a_copy(name) or shows_a_copy,
        )

    def _source_record(self, layer: Layer) -> SourceRecord:
        images = self._block.images
        file = images.key[layer.source]
        return SourceRecord(
            name=images.name[layer.source],
            source=int(images.source[layer.source]),
            file=file.encode(errors="replace").decode(),  # a path need not be valid UTF-8
            window=transforms.bounds(layer.window),
            matrix=layer.matrix,
            opacity=layer.opacity,
        )

    def _originals(self, row: int, with_checksums: bool) -> list[Original]:
        """Return the originals that show in a source image, which may be one itself."""
        images = self._block.images
        record: ProvenanceRecord | None = images.provenance[row]
        if record:
            return record.originals
        if with_checksums and row not in self._checksums:
            self._checksums[row] = checksum(images.path[row])
        return [Original(images.name[row], self._checksums.get(row), images.clip[row])]
