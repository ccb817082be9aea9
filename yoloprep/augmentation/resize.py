"""Resize whole images, with nothing random: to one square, or to a longest side."""

from dataclasses import dataclass

from yoloprep.augmentation.decoded import Decode, decode_file
from yoloprep.augmentation.fitting import centred, centring, fitted, fitted_size
from yoloprep.augmentation.project import LabelPolicy
from yoloprep.augmentation.samples import SampleRenderer, SampleRequest, SampleSpec
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.findings import Ledger
from yoloprep.files.paths import stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.settings.commands import Visibility

# Ground truth for validation loses no object, however small it has become.
_KEEP_ALL = LabelPolicy(Visibility(min_size=0))


@dataclass(frozen=True)
class Resize(SampleSpec):
    """One output for each image of the block, under the same name."""

    side: int | None  # in pixels; None keeps each image's size
    fit: str  # "letterbox" or "stretch"
    decode: Decode = decode_file

    def renderer(self, block: Dataset) -> SampleRenderer:
        def plan_output(row: int, ledger: Ledger) -> SampleRequest:
            size = block.images.size[row].tolist()
            scene = fitted(row, size, fitted_size(size, self.side, self.fit))
            output = (self.side, self.side) if self.side else scene.size
            padding = centring(scene.size, output)
            scene = centred(scene, output).with_params(self.fit, padding=padding)
            return SampleRequest(stem_of(block.images.name[row]), row, scene)

        return SampleRenderer(SceneRenderer(block, _KEEP_ALL, decode=self.decode), plan_output)


@dataclass(frozen=True)
class Shrink(SampleSpec):
    """Each image of the block at its own shape, with this longer side and no padding."""

    side: int  # in pixels

    def renderer(self, block: Dataset) -> SampleRenderer:
        def plan_output(row: int, ledger: Ledger) -> SampleRequest:
            size = block.images.size[row].tolist()
            scene = fitted(row, size, fitted_size(size, self.side, "letterbox"))
            scene = scene.with_params("shrink", side=self.side)
            return SampleRequest(stem_of(block.images.name[row]), row, scene)

        return SampleRenderer(SceneRenderer(block, _KEEP_ALL), plan_output)
