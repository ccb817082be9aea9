import functools
import sys

VERSION = "0.1.0"


@functools.cache
def versions() -> dict[str, str]:
    """Of everything that decides the bytes of an output."""
    from importlib.metadata import version

    libraries = {name: version(name) for name in ("numpy", "opencv-python-headless", "shapely")}
    return {"yoloprep": VERSION, "python": "{}.{}".format(*sys.version_info), **libraries}
