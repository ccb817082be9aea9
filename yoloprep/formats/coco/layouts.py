"""Write COCO JSON in the folders where RF-DETR and YOLOX look for it."""

import shlex

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.coco.writer import CocoWriter
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import WriteOptions


class _TrainerLayout(CocoWriter):
    """For a trainer that numbers classes in the order of their ids, and needs a val split."""

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        if self._category_ids != sorted(self._category_ids):
            raise UsageError(
                f"{self.TRAINER} numbers classes in the order of their COCO ids, which is not"
                " the order of these classes; add --category-ids 1"
            )

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        super().finish(folder, index, ledger)
        if "val" not in self.splits:
            missing = self.LAYOUT.index_file("val")
            ledger.report("no-val-split", "", f"{self.TRAINER} needs {missing}")

    def can_train(self) -> bool:
        return super().can_train() and "val" in self.splits

    def _image_id(self, name: str, source_id: int | str | None) -> int | str | None:
        id = super()._image_id(name, source_id)
        if isinstance(id, str):
            raise UsageError(
                f"{self.TRAINER} needs numbers as image ids, and {name} would get {id!r};"
                " leave out --image-ids"
            )
        return id


class RfdetrWriter(_TrainerLayout):
    """Writes a folder for each split, which holds its images and its JSON."""

    LAYOUT = Layout(
        images="{split}", index="{split}/_annotations.coco.json", split_names={"val": "valid"}
    )
    MARKER = "train"
    TRAINER = "RF-DETR"

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        model = "RFDETRSegNano" if self.header.task == "segment" else "RFDETRNano"
        plain = ", aug_config={}" if augmented else ""
        return [f"from rfdetr import {model}", f"{model}().train(dataset_dir={out!r}{plain})"]


class YoloxWriter(_TrainerLayout):
    """Writes the folders of COCO 2017, which MMDetection's stock configs load too."""

    LAYOUT = Layout(images="{split}2017", index="annotations/instances_{split}2017.json")
    TRAINER = "YOLOX"

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        command = "python -m yolox.tools.train -n yolox-s -d 1 -b 16"
        command += f" data_dir {shlex.quote(out)} num_classes {len(self.header.classes)}"
        if augmented:
            command += " mosaic_prob 0 mixup_prob 0 hsv_prob 0 flip_prob 0"
        return [command]
