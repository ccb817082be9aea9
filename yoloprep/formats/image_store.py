"""Store an output's images, whatever the format of its labels."""

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import DryFolder, Folder
from yoloprep.files.images import is_embedded, is_image
from yoloprep.formats.layout import Layout
from yoloprep.formats.originals import Originals
from yoloprep.model.tables import SPLITS, Images
from yoloprep.settings.options import WriteOptions
lazy from yoloprep.files.pixels import encode, has_depth_or_alpha, suffix_for


class ImageStore:
    """Stores each image as a file of its own, where the layout puts it.

    A `split` is an index into `SPLITS`. `loaders_apply_exif` says that the output's users turn
    photos by their EXIF orientation; otherwise such photos are stored upright.
    """

    def __init__(self, layout: Layout, options: WriteOptions, loaders_apply_exif: bool) -> None:
        self._folders = [layout.image_folder(split) for split in SPLITS]
        self._options = options
        self._loaders_apply_exif = loaders_apply_exif

    def image_path(self, split: int, name: str) -> str:
        """Return the path of an image within the output."""
        return f"{self._folders[split]}/{name}"

    def store_files(self, folder: Folder, images: Images, ledger: Ledger) -> Array:
        """Copy or link images that are not rendered anew, and return their (N,) file names.

        They keep their bytes, unless `Originals` must mend them.
        """
        mode = self._options.images
        if mode == "none":
            return images.name
        originals = Originals(images, self._loaders_apply_exif, self._options.quality)
        for path in images.path[originals.to_turn]:
            ledger.report("saved-upright", path, "is stored on its side (EXIF orientation)")
        for row, path in enumerate(images.path):
            if not path:
                continue
            name = self.image_path(images.split[row], originals.names[row])
            may_link = mode != "copy" and originals.linkable[row] and not is_embedded(path)
            if may_link and folder.link(name, path, symbolic=mode == "symlink"):
                continue
            if isinstance(folder, DryFolder):
                folder.sizes[name] = int(images.file_stat[row, 0])
            else:
                folder.write(name, originals.content(row))
        return originals.names

    def store_pixels(
        self, folder: Folder, pixels: Array, split: int, stem: str, number: int, ledger: Ledger
    ) -> str:
        """Encode and store a new (H, W, C) image, the `number`th of its split. Return its name."""
        suffix = self._options.image_format or suffix_for(pixels)
        name = f"{stem}.{suffix}"
        if suffix == "jpg" and has_depth_or_alpha(pixels):
            ledger.report("depth-reduced", "", f"{name} was saved with 8 bits and no transparency")
        folder.write(self.image_path(split, name), encode(pixels, suffix, self._options.quality))
        return name

    def pixel_bytes(self, sizes: dict[str, int]) -> int:
        """Return the bytes that one new image takes, from the sizes of the files made with it."""
        return sum(size for name, size in sizes.items() if is_image(name))
