"""Saving pictures and pages, never over a file that yoloprep did not write."""

import io
import os
from collections.abc import Iterable
from dataclasses import dataclass

from PIL import Image, PngImagePlugin

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Finding
from yoloprep.core.results import Result
from yoloprep.files.folder import SIGNATURE, Folder, is_signed
from yoloprep.settings.options import StrPath

PAGE_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Written(Result):
    """The result of writing a preview or a report."""

    output: str
    shown: list[str]  # the names of the images in it
    findings: list[Finding]


def page_path(out: StrPath | None) -> str | None:
    """Return the absolute path of an optional HTML page, which must be free to be written."""
    if out is None:
        return None
    page = os.path.abspath(out)
    if not page.lower().endswith(PAGE_SUFFIXES):
        raise UsageError(f"the page must be an .html file, not {os.path.basename(page)}")
    require_replaceable([page])
    return page


def require_replaceable(paths: Iterable[str]) -> None:
    """Refuse any path that holds a file without yoloprep's signature."""
    for path in paths:
        if os.path.lexists(path) and not is_signed(path):
            raise UsageError(f"{path} exists, and is no preview or report; choose another name")


def encode_picture(picture: Image.Image, file_format: str = "JPEG", quality: int = 90) -> bytes:
    """Encode as JPEG or PNG, with the signature that lets a later run replace the file."""
    png_text = PngImagePlugin.PngInfo()
    png_text.add_text("Comment", SIGNATURE)
    file = io.BytesIO()
    picture.save(
        file, file_format, quality=quality, comment=SIGNATURE, pnginfo=png_text, compress_level=3
    )
    return file.getvalue()


def save(path: str, content: bytes) -> None:
    """Write a file atomically, creating its folder if necessary."""
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    temporary_name = f".{name}.{os.getpid()}"
    Folder(folder).write(temporary_name, content)
    os.replace(os.path.join(folder, temporary_name), path)
