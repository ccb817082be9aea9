"""Read formats that have a text file for each image, with a class and pixels on each row."""

from collections.abc import Callable
from dataclasses import dataclass

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.paths import by_folder
from yoloprep.sources import attach, class_lists
from yoloprep.sources.collector import Collector, RawDataset, collect
from yoloprep.sources.source import Source

JUDGED_ROWS = 3  # of each file, when telling the format


@dataclass(frozen=True)
class RowFormat:
    """Makes a reader's `detect` and `read` from two functions of a row's space-separated fields."""

    recognises: Callable[[list[str]], bool]
    parse_row: Callable[[list[str], int, Collector], None]  # also takes the row's line number
    classes: tuple[str, ...] = ()  # if the format itself fixes them

    def detect(self, source: Source) -> bool:
        return any(self._holds_labels(source, path) for path in source.samples(".txt"))

    def read(self, source: Source) -> RawDataset:
        dataset = collect(source, self._parse_file, self._label_files(source))
        dataset = attach.by_own_stem(source, dataset)
        return RawDataset(dataset, self.classes or class_lists.table_beside(source, dataset))

    def _label_files(self, source: Source) -> list[str]:
        """Return the text files of each folder that has labels; failing that, of every folder."""
        not_labels = set(source.named(*class_lists.FILE_NAMES, "readme.txt"))
        files = []
        for paths in by_folder(source.chosen[".txt"]).values():
            if any(self._holds_labels(source, path) for path in paths):
                files += [path for path in paths if path not in not_labels]
        return files or [path for path in source.chosen[".txt"] if path not in not_labels]

    def _holds_labels(self, source: Source, path: str) -> bool:
        rows = text.rows(text.peek(path, source.options.encoding))[:JUDGED_ROWS]
        return any(self.recognises(row.split()) for _, row in rows)

    def _parse_file(self, path: str, collector: Collector) -> None:
        rows = text.rows(text.read_text(path, collector.options.encoding))
        collector.begin()
        for line, row in rows:
            try:
                self.parse_row(row.split(), line, collector)
            except BadFileError as error:
                collector.reject(error, line)
