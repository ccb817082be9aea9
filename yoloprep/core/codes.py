"""Every kind of finding, with what it means and what to do. Scripts may depend on the codes."""

from typing import NamedTuple


class Code(NamedTuple):
    title: str  # what happened, without a full stop
    remedy: str  # what the user should do, or what was done for them


_CODES = {
    "error": {
        "broken-file": Code(
            "A file cannot be read",
            "Repair the file, or export it again.",
        ),
        "unread-labels": Code(
            "Some labels are in a file that was not read",
            "Export all labels in one format. If the file holds no labels, move it out of the "
            "dataset.",
        ),
        "bad-encoding": Code(
            "A file is not UTF-8 text",
            "Name its encoding, as in --encoding gbk or --encoding cp1252.",
        ),
        "bad-row": Code(
            "A label cannot be understood",
            "Correct or delete the object.",
        ),
        "over-limit": Code(
            "A value or a file is too large",
            "Correct the file. No real dataset needs such a value.",
        ),
        "unknown-class": Code(
            "A label has a class that is not in the class list",
            "If it is a typing error, add --rename WRONG=RIGHT. To leave the class out, add"
            " --drop NAME. If the list is wrong, correct --classes if you gave it, or else"
            " add --names a,b,c.",
        ),
        "ambiguous-image": Code(
            "A label file fits several images",
            "Rename or remove one of the images, or choose one folder with --images-dir DIR.",
        ),
        "ambiguous-labels": Code(
            "It is unclear which labels belong to an image",
            "Remove the label file that is out of date, or move a misplaced one to the other "
            "labels.",
        ),
        "ambiguous-frames": Code(
            "The images of a video may count from 1, while its labels count from 0",
            "If ffmpeg made them, delete them and make them again with its option -start_number 0."
            " If their numbers are right, remove the images after the last frame.",
        ),
        "ambiguous-classes": Code(
            "Two class lists disagree",
            "Remove the list that the labels were not made with, or give the right one with "
            "--names FILE.",
        ),
        "unclear-columns": Code(
            "It is unclear what the columns of a table hold",
            "Say what they hold with --columns.",
        ),
        "other-keypoints": Code(
            "A class has different keypoints in different places",
            "Give the class the same keypoints everywhere, or keep only the boxes with --task "
            "detect.",
        ),
        "ambiguous-keypoint": Code(
            "It is unclear which object a keypoint belongs to",
            "Group each object's points with its box, and give the points of one object different"
            " names.",
        ),
        "no-polygon": Code(
            "An object has a box but no polygon",
            "Draw its polygon, or keep only the boxes with --task detect.",
        ),
        "bad-image": Code(
            "An image cannot be opened",
            "Replace the image, or save it again as JPEG or PNG.",
        ),
        "unsupported-image": Code(
            "An image is of a kind that yoloprep does not read",
            "Export it as JPEG or PNG, with the same name and size.",
        ),
        "unread-channels": Code(
            "An image keeps some of its channels in pages that yoloprep does not read",
            "Save it as a TIFF with a grey page for each channel, all of one size. If only the"
            " first page matters, correct `channels` in data.yaml.",
        ),
        "bad-video": Code(
            "A video does not have the labelled frames",
            "Use the whole video that was labelled, or export the labels with their images.",
        ),
        "size-mismatch": Code(
            "An image's width and height do not fit its labels",
            "Check that the labels belong to this image, and correct the size that they state.",
        ),
        "changed-image": Code(
            "An image has changed since its tensors were written",
            "Run tensorize again on its dataset. If it still shows the same picture, name its "
            "folder with --images-dir DIR.",
        ),
        "unknown-size": Code(
            "The images were not found",
            "Say where they are with --images-dir DIR.",
        ),
        "trainer-rejects": Code(
            "Ultralytics would refuse a file as it is",
            "For label files and GIFs, train on a copy made by: yoloprep convert SRC -o OUT. "
            "Replace images that are too small.",
        ),
        "unknown-image": Code(
            "A prediction is for an image that is not in the dataset",
            "Name the dataset that the model was run on as SRC.",
        ),
        "unknown-predicted-class": Code(
            "A prediction has a class that is not in the dataset",
            "Give the model's class list with --classes a,b,c, or give the labels the model's "
            "names with --rename OLD=NEW.",
        ),
        "split-leak": Code(
            "A val or test image is also in another split",
            "Remove one of the two. A copy made by yoloprep convert leaves such images out of "
            "train.",
        ),
    },
    "warning": {
        "missing-image": Code(
            "The image of some labels is missing, so they were left out",
            "Restore the image, or say where the images are with --images-dir DIR.",
        ),
        "missing-split": Code(
            "The folder or list of a split is missing",
            "Correct its path in data.yaml or obj.data.",
        ),
        "not-in-split": Code(
            "An image is in no split, so it was left out",
            "List the image in a split, or split all images anew with --split 80/10/10.",
        ),
        "zero-area": Code(
            "An object has no area, so it was left out",
            "Redraw or delete the object.",
        ),
        "doubled-box": Code(
            "An object seems to be boxed twice",
            "If both boxes mark the same object, delete one.",
        ),
        "two-classes": Code(
            "One place is labelled with two classes",
            "If both boxes mark the same object, delete the one with the wrong class.",
        ),
        "not-a-region": Code(
            "A point or a line was left out, since it encloses nothing",
            "Draw a box or a polygon. If it is a keypoint, group it with its object's box.",
        ),
        "no-mask": Code(
            "An object has no mask, so it was left out",
            "To keep it as a box, use --task detect.",
        ),
        "shared-label": Code(
            "Several images share one label file",
            "Give the images different names, each with its own label file.",
        ),
        "mixed-shapes": Code(
            "Some objects have no polygon, so all were written as boxes",
            "To keep only the images in which every object has a polygon, add --task segment "
            "--skip-bad.",
        ),
        "unlabelled-split": Code(
            "A split has no labels, so its images were left out",
            "If they really show no objects, give them empty YOLO label files.",
        ),
        "box-off-outline": Code(
            "An object's box and polygon are in different places",
            "Redraw the wrong one. Until then, detection uses the box and segmentation the "
            "polygon.",
        ),
        "no-scores": Code(
            "--min-score dropped nothing",
            "Leave the option out. It is for labels that a model wrote.",
        ),
        "damaged-image": Code(
            "An image is damaged, but can still be opened",
            "Look at it, and replace it if the picture is spoilt.",
        ),
        "extra-pages": Code(
            "Only the first page or frame of an image is used, and new images lack the others",
            "If the pages are bands, save a TIFF with a grey page for each, all of one size. If"
            " they are other pictures, save each as a file.",
        ),
        "near-duplicate": Code(
            "Images in different splits look alike, which can inflate scores",
            "Keep one of each pair with --dedupe, or split anew with --split 80/10/10, which "
            "keeps them together.",
        ),
        "class-missing": Code(
            "A class is missing from a split",
            "Label more images of the class, or split anew with --split 80/10/10. If its name is "
            "mistyped, correct the label.",
        ),
        "similar-classes": Code(
            "Two classes have nearly the same name",
            "If they are one class, join them with --rename OLD=NEW.",
        ),
        "split-off-ratio": Code(
            "The splits do not have the sizes that you asked for",
            "Related images stay together. Choose a --group-by with smaller groups, or add "
            "--duplicates identical if the images only look alike.",
        ),
        "no-known-image": Code(
            "The dataset given to --like has none of these images",
            "Check that --like names an earlier version of this dataset.",
        ),
        "no-new-copy": Code(
            "An image got no copy, since no step would change it",
            "Add a step that changes every image, such as --scale 0.5.",
        ),
        "not-predicted": Code(
            "Some images have no predictions, and were left out",
            "If the model was run on them and found nothing, add --unpredicted empty.",
        ),
        "training-images": Code(
            "The predictions are for training images",
            "A model repeats the labels that it was trained on, so it scores too well there and "
            "shows fewer faults. Predict on images that it has not seen, and name as SRC the "
            "dataset whose splits it was trained with.",
        ),
        "predictions-disagree": Code(
            "Hardly any prediction agrees with a label",
            "If the model has hardly been trained, train it for longer. Otherwise check that the "
            "predictions are for these images at this size, and that --classes gives the model's "
            "class order.",
        ),
        "class-order": Code(
            "The model may number its classes in another order than the dataset",
            "Name the dataset that the model was trained on as SRC, or give its class list with "
            "--classes data.yaml. If the order is right, these labels or the model are wrong.",
        ),
        "classes-changed": Code(
            "The classes are not those of the earlier dataset",
            "To get the same classes and numbers, give the same options again.",
        ),
        "far-over-edge": Code(
            "An object reaches far beyond its image, which suggests a typing mistake",
            "Correct its coordinates. Until then, it is clipped to the image.",
        ),
        "no-val-split": Code(
            "There is no val split, so the trainer will not start",
            "To make one, add --split 80/10/10.",
        ),
        "unloadable-split": Code(
            "Hugging Face cannot load a split without objects together with the others",
            'Load it with load_dataset(OUT, "backgrounds"). Or label some of its images, or split'
            " anew with --split 80/20.",
        ),
        "not-in-any-tile": Code(
            "An object is too large or too small for every tile",
            "For a large object, choose a larger --size or a lower --min-visibility. For a"
            " tiny one, choose a lower --min-size.",
        ),
    },
    "repair": {
        "zero-size": Code(
            "A label file states no usable image size",
            "The size was taken from the image.",
        ),
        "wrong-file-name": Code(
            "A label file names another image",
            "The image with the label file's own name was used, or else the one whose name differs"
            " only in its suffix or by what an upload added.",
        ),
        "rescaled": Code(
            "An image was resized after it was labelled",
            "The labels were scaled to the image's real size.",
        ),
        "turned": Code(
            "Labels were drawn on a photo before it was turned upright",
            "The labels were turned with the photo.",
        ),
        "over-edge": Code(
            "An object reaches over the edge of its image",
            "It was clipped to the image.",
        ),
        "swapped-corners": Code(
            "A box has its corners in the wrong order",
            "They were put in order.",
        ),
        "repeated-row": Code(
            "An object is labelled twice",
            "One of the identical labels was kept.",
        ),
        "repeated-image": Code(
            "An image is listed twice",
            "It was kept once.",
        ),
        "split-overlap": Code(
            "An image is listed in two splits",
            "It stays in the val or test split only.",
        ),
        "held-out-in-train": Code(
            "A training image shows a val or test image",
            "It was left out of train, so that scores stay honest.",
        ),
        "keypoint-outside": Code(
            "A keypoint lies outside its image",
            "It was marked as not labelled.",
        ),
        "unsure-keypoint": Code(
            "A predicted keypoint has a low confidence",
            "It was marked as not labelled, and the others as visible.",
        ),
        "unfinished-image": Code(
            "A JPEG lacks its last bytes",
            "The picture is whole, and its copy was given a proper end.",
        ),
        "repeated-class": Code(
            "A class list has one name twice",
            "The later class was given a suffix, so that no class id changes.",
        ),
    },
    "note": {
        "no-label-file": Code(
            "An image has no label file",
            "Label it if it shows objects. If it shows none, give it a label file without objects: "
            "an empty .txt for YOLO, or an .xml that holds <annotation/> for VOC.",
        ),
        "unlabelled-task": Code(
            "A Label Studio task is not labelled, so it was left out",
            "If it shows no objects, submit it without any.",
        ),
        "several-annotations": Code(
            "A Label Studio task has several annotations",
            "The ground truth was read, or else the latest.",
        ),
        "predictions-read": Code(
            "The labels are a model's predictions",
            "To drop the unsure ones, add --min-score 0.5.",
        ),
        "no-object-left": Code(
            "An image was left out, since none of its objects can be written",
            "Draw its objects as boxes. Without them, it would teach a model that it is empty.",
        ),
        "unread-masks": Code(
            "Mask images were not read",
            "Boxes do not need them. To read VOC's masks with its boxes, add --task segment. To "
            "read masks alone, add --from masks.",
        ),
        "unused-images": Code(
            "Some images have no labels, and were left out",
            "If they show no objects and you want to train on them, give them empty labels.",
        ),
        "own-class-list": Code(
            "--names was not applied to a source that has a class list",
            "When sources are merged, --names is only for those without a list.",
        ),
        "labels-only": Code(
            "No images were found, only labels",
            "If the images exist, say where with --images-dir DIR.",
        ),
        "exif-assumed": Code(
            "A photo is stored on its side, and its labels were taken to be upright",
            "Check with yoloprep preview. If the labels are off, add --exif stored.",
        ),
        "trailing-bytes": Code(
            "An image has extra bytes at its end",
            "This is harmless. It is copied and never linked, since trainers rewrite such files.",
        ),
        "loose-yolo": Code(
            "A label file is not in the strict form that trainers need",
            "yoloprep reads it, and writes the strict form.",
        ),
        "byte-order-mark": Code(
            "A label file starts with a byte order mark",
            "Ultralytics before 8.4 skips such images. Files that yoloprep writes have no mark.",
        ),
        "gif": Code(
            "An image is a GIF, which Ultralytics does not take",
            "Each file named .gif is written as a PNG.",
        ),
        "renamed": Code(
            "An image was given another name, to keep names unique and safe",
            "OUT/yoloprep.json lists the source of each new name.",
        ),
        "copied-not-linked": Code(
            "Some images were copied and not linked",
            "They come from an archive or a video, so they have no file to link to.",
        ),
        "skipped-file": Code(
            "A file or folder was not read",
            "If you want it, name it as SRC.",
        ),
        "other-coco-file": Code(
            "A COCO file for another task was not read",
            "For keypoints, add --task pose.",
        ),
        "other-test-list": Code(
            "A test list was ignored",
            "It was taken for a list of other images, as KITTI's is.",
        ),
        "unknown-split": Code(
            "The labels state a split that is not train, val or test",
            "Its images may be held out, so they are left out unless you split all images anew "
            "with --split 80/10/10. To keep your own splits, change the value to train, val or "
            "test.",
        ),
        "no-class-names": Code(
            "The classes have only numbers",
            "Name them with --names a,b,c, in the order of their numbers.",
        ),
        "parent-class": Code(
            "A category that only groups the others was left out",
            "It has no objects, so nothing was lost.",
        ),
        "class-id-conflict": Code(
            "One class id has different names in different files",
            "The classes were joined by name.",
        ),
        "class-not-in-source": Code(
            "One of the merged sources lacks some classes",
            "If its images show such objects, label them, or a model will learn to ignore them.",
        ),
        "maybe-obb": Code(
            "The polygons may be oriented boxes",
            "If they are, add --task obb.",
        ),
        "keypoints-assumed": Code(
            "Rows with more than five numbers were read as keypoints",
            "If they are polygons, add --task segment. For another number of keypoints, give "
            "kpt_shape in data.yaml.",
        ),
        "copy-left-out": Code(
            "An augmented copy shows a val or test image, so it was left out",
            "To lose no copies, split first and then augment.",
        ),
        "duplicate": Code(
            "A duplicate image was left out",
            "The image that it looks like was kept.",
        ),
        "kept-splits": Code(
            "The splits of an earlier version of the dataset were kept",
            "To split anew, write to a new folder, and name no earlier dataset with --like.",
        ),
        "new-split": Code(
            "The splits of the dataset that is replaced were not kept",
            "Earlier models may have learnt from the new val and test images, so do not score them "
            "there.",
        ),
        "moved-to-train": Code(
            "Some images moved from val or test to train",
            "A new model will learn from these images, so score it on the new val or test split.",
        ),
        "stand-in-split": Code(
            "There is no val split",
            "To make one, add --split 80/10/10.",
        ),
        "repeated-copies": Code(
            "Fewer copies were written, since the others would be identical",
            "Add a step with a range of strengths, such as --hsv or --scale 0.5.",
        ),
        "never-mirrored": Code(
            "Some images were not mirrored, since their labels depend on left and right",
            "Pair such classes with --flip-swap a=b, and keypoints with flip_idx in data.yaml.",
        ),
        "saved-upright": Code(
            "A photo that is stored on its side was saved upright",
            "Nothing needs doing. Some programs that read this format would not turn it.",
        ),
        "bit-depth": Code(
            "16-bit images were brightened to use their full range",
            "If the camera records another number of bits, give it, as in --bit-depth 12.",
        ),
        "unused-keypoints": Code(
            "Keypoints were left out",
            "To keep them, add --task pose, with coco, yolo, rfdetr, yolox, hf, cvat or"
            " labelstudio as the output.",
        ),
        "open-track": Code(
            "A track never ends, so its last shape stays until the last frame, as in CVAT",
            "If the object leaves earlier, mark it as outside in that frame.",
        ),
        "extra-keypoints": Code(
            "Some lists of keypoints were not read",
            "Only the list called keypoints is read. If you need the others, join them to it.",
        ),
        "nothing-predicted": Code(
            "The model is taken to have found nothing in some images",
            "If it was not run on them, add --unpredicted skip.",
        ),
        "unused-predictions": Code(
            "Some predictions were not used",
            "Their image seems to be one that was left out of the dataset.",
        ),
        "depth-reduced": Code(
            "A new image lost its 16 bits or its transparency",
            "To keep them, add --image-format png.",
        ),
    },
}
SEVERITIES = tuple(_CODES)  # the gravest first
SEVERITY = {code: severity for severity, codes in _CODES.items() for code in codes}
TITLE = {code: each.title for codes in _CODES.values() for code, each in codes.items()}
REMEDY = {code: each.remedy for codes in _CODES.values() for code, each in codes.items()}

# Notes that call for nothing, or that the summary covers. Only --verbose and --json show them.
ROUTINE = frozenset(
    ("other-coco-file", "parent-class", "saved-upright", "stand-in-split", "trailing-bytes")
)
