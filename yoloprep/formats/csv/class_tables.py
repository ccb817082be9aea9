"""Read the tables of classes that lie beside tables of boxes."""

from collections import Counter
from dataclasses import replace

from yoloprep.core.errors import BadFileError
from yoloprep.files import spreadsheet, text
from yoloprep.files.paths import stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.sources import class_lists
from yoloprep.sources.source import Source

_OPEN_IMAGES_CODE = ("/m/", "/g/")


def with_display_names(source: Source, dataset: Dataset) -> Dataset:
    """Replace Open Images' codes, such as /m/01g317, by the names in its class descriptions."""
    codes = [name for name in dataset.classes if name.startswith(_OPEN_IMAGES_CODE)]
    if not codes:
        return dataset
    described = {code: name for pairs in _class_files(source) for code, name in pairs}
    if not described.keys() >= set(codes):
        message = "has classes that no class-descriptions file names, so they keep their codes"
        source.ledger.report("no-class-names", source.name, message)
    names = [described.get(code, code) for code in dataset.classes]
    uses = Counter(names)
    pairs = zip(names, dataset.classes, strict=True)
    distinct = (name if uses[name] == 1 else f"{name} ({code})" for name, code in pairs)
    return replace(dataset, classes=tuple(distinct))


def declared_classes(source: Source, dataset: Dataset) -> tuple[str, ...]:
    """Return the classes of RetinaNet's `name,id` file in order of id, or else of a plain list."""
    for pairs in _class_files(source):
        ids = {name: int(id) for name, id in pairs if id.isdecimal()}
        if ids and (not dataset.classes or ids.keys() & dataset.classes):
            return tuple(class_lists.own_or_given(source, sorted(ids, key=ids.__getitem__)))
    return class_lists.table_beside(source, dataset)


def is_class_table(path: str, top: list[spreadsheet.Row]) -> bool:
    """Tell whether a file with these first rows lists classes, though one may be called `box`."""
    return is_class_file(path) and all(len(cells) <= 2 for _, cells in top)


def is_class_file(path: str) -> bool:
    return "class" in stem_of(path).lower()


def _class_files(source: Source) -> list[list[list[str]]]:
    """Return the rows of two cells in each CSV file that is named for classes."""
    files = []
    for path in filter(is_class_file, source.files[".csv"]):
        try:
            rows = spreadsheet.read_rows(path, source.options.encoding)
            files.append([list(map(_cleaned, cells)) for _, cells in rows if len(cells) == 2])
        except BadFileError as error:
            source.ledger.report(error.code, path, error.message, error.line)
    return files


def _cleaned(cell: str) -> str:
    return text.clean_name(spreadsheet.cell_text(cell))
