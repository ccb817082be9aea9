"""The versions of yoloprep and of its libraries."""

import importlib
import sys

VERSION = "0.1.0"


def versions(draws: bool = True) -> dict[str, str]:
    """Return the version of everything that decides the bytes of an output.

    `draws` adds the libraries that render images and clip shapes. The modules are asked and not
    the installer, since four packages provide `cv2`.
    """
    names = ("numpy", "cv2", "shapely") if draws else ("numpy",)
    libraries = {name: importlib.import_module(name).__version__ for name in names}
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"yoloprep": VERSION, "python": python, **libraries}
