"""Describe where an output's files go, apart from what is in them."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Paths within an output, with `/` between folders. `{split}` stands for a split's name."""

    images: str  # the folder of a split's images
    labels: tuple[str, ...] = ()  # the folders that each get a label file for every image
    index: str = ""  # the file that lists or describes all of a split's images
    split_names: Mapping[str, str] = field(default_factory=dict)  # such as {"val": "valid"}

    @property
    def splits_share_folder(self) -> bool:
        """Whether the images of all splits lie together, so that their names must differ."""
        return "{split}" not in self.images

    def image_folder(self, split: str) -> str:
        return self._filled(self.images, split)

    def label_folders(self, split: str) -> list[str]:
        return [self._filled(folder, split) for folder in self.labels]

    def index_file(self, split: str) -> str:
        return self._filled(self.index, split)

    def folders(self, splits: Sequence[str]) -> list[str]:
        """Return every folder that an output with these splits needs."""
        templates = filter(None, [self.images, *self.labels, posixpath.dirname(self.index)])
        folders = (self._filled(template, split) for template in templates for split in splits)
        return list(dict.fromkeys(folders))

    def _filled(self, template: str, split: str) -> str:
        return template.format(split=self.split_names.get(split, split))
