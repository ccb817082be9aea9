import importlib
import sys

VERSION = "0.1.0"


def versions(draws: bool = True) -> dict[str, str]:
    """Of everything that decides the bytes of an output.

    The modules are asked and not the installer, since four packages provide `cv2`.
    """
    names = ("numpy", "cv2", "shapely") if draws else ("numpy",)
    libraries = {name: importlib.import_module(name).__version__ for name in names}
    return {"yoloprep": VERSION, "python": "{}.{}".format(*sys.version_info), **libraries}
