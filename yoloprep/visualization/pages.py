"""What all HTML pages share. A page is one file, with its style and pictures inside."""

import base64
import os
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from yoloprep.core.findings import counted
from yoloprep.core.version import VERSION
from yoloprep.files.folder import SIGNATURE
from yoloprep.model.dataset import Dataset
from yoloprep.visualization.draw import class_colour
from yoloprep.visualization.saving import encode_picture

_TEMPLATES = Path(__file__).parent / "templates"
_JPEG_QUALITIES = (82, 65, 40, 15)
# The limit for a picture whose longer side is 400 px. Even noise then keeps a page under 10 MB.
_MAX_PICTURE_BYTES = 36_000
_REFERENCE_SIDE = 400


def render_template(name: str, **values: Any) -> bytes:
    """Fill in a file of `templates/`. All values are escaped, so users' names stay text."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=_number, percent=_percent, colour=_css_colour, counted=counted
    )
    page = environment.get_template(name).render(signature=SIGNATURE, version=VERSION, **values)
    return page.encode(errors="replace")


def data_url(picture: Image.Image) -> str:
    """Encode a picture as a JPEG `data:` URL, at the best quality that fits the size limit."""
    max_bytes = _MAX_PICTURE_BYTES * max(picture.size) ** 2 // _REFERENCE_SIDE**2
    for quality in _JPEG_QUALITIES:
        data = encode_picture(picture, quality=quality)
        if len(data) <= max_bytes:
            break
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def dataset_title(dataset: Dataset) -> str:
    """Name a dataset by its folders, without the paths above them."""
    return " + ".join(os.path.basename(root) for root in dataset.roots)


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


def _css_colour(class_name: str) -> str:
    red, green, blue = class_colour(class_name)
    return f"#{red:02x}{green:02x}{blue:02x}"
