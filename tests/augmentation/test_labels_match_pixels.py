"""Random recipes on painted shapes."""

import cv2
import files
import numpy as np
import painted
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from running import run

import yoloprep
from yoloprep.augmentation.scene import PADDING

UPRIGHT = [
    "--mosaic", "--mosaic-tiles 9", "--scale 0.6", "--translate 0.3", "--flip", "--flipud 0.5",
    "--rot90", "--jitter 0.2", "--imgsz 200", "--imgsz 97", "--fit stretch", "--native-scale",
]  # fmt: skip
PASTING = ["--cutmix", "--copy-paste", "--copy-paste-mode mixup"]
TURNING = ["--degrees 180", "--shear 15", "--perspective 0.001"]
KEEP_ALL = "--min-visibility 0 --min-size 0"


def recipes(*groups):
    def spelt(chosen, seed):
        mixes = any("mosaic" in option for option in chosen)
        size = "--imgsz 256" * mixes
        return f"--fliplr 0.3 {size} {' '.join(chosen)} --seed {seed}"

    options = st.sampled_from([option for group in groups for option in group])
    return st.builds(spelt, st.lists(options, min_size=2, unique=True), st.integers(0, 10**6))


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    kinds = {"detect": ("detect", 3), "red": ("detect", 1), "segment": ("segment", 3)}
    kinds["pose"] = ("pose", 3)
    return {k: painted.build(tmp_path_factory.mktemp("set"), *v) for k, v in kinds.items()}


def augmented(source, options):
    run(f"augment {source} -o out --overwrite --no-originals --image-format png {options}")
    return painted.outputs("out")


def assert_boxes_match(outputs, faint=0.1, solid=0.6):
    for coverage, size, rows in outputs:
        for colour, share in enumerate(coverage):
            boxes = [files.corners(row, size) for row in rows if row[0] == colour]
            painted.assert_all_labelled(boxes, share > solid)
            for box in boxes:
                if min(box[2:] - box[:2]) >= 2:
                    painted.assert_tight(box, share > faint)


@given(recipes(UPRIGHT))
def test_boxes(sets, options):
    assert_boxes_match(augmented(sets["detect"], f"{options} {KEEP_ALL}"))


@given(recipes(UPRIGHT))
def test_both_sides_of_a_mixup_are_labelled(sets, options):
    always_halves = "--mixup-prob 1 --mixup-beta 9999"  # which the thresholds below assume
    outputs = augmented(sets["red"], f"--imgsz 256 {options} {always_halves} {KEEP_ALL}")
    assert_boxes_match(outputs, 0.05, 0.6 * 0.5 + 0.15)


def test_at_the_defaults_only_scraps_lack_a_label(sets):
    result = run(f"augment {sets['detect']} -o out --mosaic --copies 4 --no-originals")
    assert result["objects"]["dropped"]["low-visibility"]
    made = {each["image"]: each for each in files.provenance("out")}
    truth = files.load_json(sets["detect"] / "labels.json")["annotations"]
    for key, rows in files.rows("out").items():
        expected = 0
        for source in made[f"images/{key}.jpg"]["sources"]:
            for each in (a for a in truth if f"{a['image_id']}.png" == source["name"]):
                x, y, width, height = each["bbox"]
                shown = shapely.box(x, y, x + width, y + height) & shapely.box(*source["window"])
                expected += shown.area >= 0.1 * width * height
        assert len(rows) == expected


def polygons(rows, size, colour):
    rings = (np.reshape(row[1:], (-1, 2)) * size for row in rows if row[0] == colour)
    return [shapely.make_valid(shapely.Polygon(ring), method="structure") for ring in rings]


@given(recipes(UPRIGHT, PASTING, TURNING))
def test_polygons(sets, options):
    for coverage, size, rows in augmented(sets["segment"], f"{options} {KEEP_ALL} --task segment"):
        for colour, share in enumerate(coverage):
            shapes = polygons(rows, size, colour)
            # A strip under half a pixel wide needs no label, though it may cross pixel centres.
            solid = cv2.erode(np.uint8(share > 0.7), np.ones((2, 2)), borderValue=0)
            painted.assert_all_labelled([s.bounds for s in shapes if s.area], solid)
            drawn = painted.inside(shapely.union_all(shapes), *size) > 0
            for shape in (s for s in shapes if s.area > 40 * 40 and not s.buffer(-10).is_empty):
                near = painted.inside(shape.buffer(3), *size) > 0
                ours, theirs = drawn[near], share[near] > 0.5
                assert (ours & theirs).sum() / (ours | theirs).sum() > 0.95


def test_a_sliver_beside_a_cover_does_not_stretch_the_box():
    files.voc("in", {"a.png": [("cat", (10, 19.9, 60, 60))]})
    options = yoloprep.Options(jobs=1)
    yoloprep.augment("in", "out", options=options, steps=[cover_the_left])
    assert files.labels("out")["train/a__aug1"] == [("cat", (30, 19.9, 60, 60))]


@yoloprep.scene_step
def cover_the_left(scene, rng):
    window = ((0, 20), (30, 20), (30, 80), (0, 80))
    cover = scene.layers[0]._replace(source=PADDING, window=window, pasted=True)
    return scene._replace(layers=(*scene.layers, cover))


@pytest.fixture(scope="module")
def outlined(sets, tmp_path_factory):
    """The same sets with a polygon for every object. That of a box is its rectangle."""
    rectangles = tmp_path_factory.mktemp("rectangles")
    run(f"convert coco2coco {sets['detect']} -o {rectangles} --task obb")
    return {"detect": rectangles, "segment": sets["segment"]}


@given(recipes(UPRIGHT, PASTING, TURNING), st.sampled_from(["detect", "segment"]))
def test_turned_and_covered_boxes_fit_what_shows(sets, outlined, options, kind):
    outlines = list(augmented(outlined[kind], f"{options} --task segment"))
    for (coverage, size, rows), (_, _, rings) in zip(
        augmented(sets[kind], options), outlines, strict=True
    ):
        for row, ring in zip(rows, rings, strict=True):
            [shape] = polygons([ring], size, row[0])
            blunt = shape.buffer(-0.75).buffer(0.75)  # a needle of a corner covers no pixel
            if np.abs(np.subtract(blunt.bounds, shape.bounds)).max() < 0.2:
                painted.assert_tight(files.corners(row, size), coverage[int(row[0])] > 0.1)


@given(recipes([option for option in UPRIGHT if "97" not in option], PASTING, TURNING))
def test_keypoints(sets, options):
    for coverage, size, rows in augmented(sets["pose"], f"{options} --task pose"):
        ys, xs = np.indices(coverage.shape[1:]) + 0.5
        for row in rows:
            triples = np.reshape(row[5:], (3, 3))
            points, seen = triples[:, :2] * size, triples[:, 2] > 0
            assert not triples[~seen].any()
            for x, y in points[seen]:
                assert coverage[:, np.hypot(xs - x, ys - y) < 1.5].max() > 0.3
            if seen.all():  # a left eye stays the left one of its face, even in a mirror
                (ax, ay), (bx, by) = points[1:] - points[0]
                assert ax * by - ay * bx > 0


@pytest.mark.parametrize("options", ["--degrees 180 --shear 10", "--perspective 0.001 --rot90"])
def test_keypoints_lie_on_the_centres_of_their_dots(sets, options):
    errors = []
    for coverage, size, rows in augmented(sets["pose"], f"{options} --flip --task pose --copies 2"):
        ys, xs = np.indices(coverage.shape[1:]) + 0.5
        for x, y, seen in (np.reshape([row[5:] for row in rows], (-1, 3)) * (*size, 1)).tolist():
            if seen and min(x, y, size[0] - x, size[1] - y) > 9:
                weights = coverage.sum(axis=0) * (np.hypot(xs - x, ys - y) < 8)
                centre = np.average(xs, weights=weights), np.average(ys, weights=weights)
                errors.append(np.hypot(centre[0] - x, centre[1] - y))
    assert len(errors) > 100
    assert max(errors) < 0.25


@given(recipes(UPRIGHT))
def test_oriented_boxes(sets, options):
    filled = []
    for coverage, size, rows in augmented(sets["detect"], f"{options} --degrees 90 --task obb"):
        for row in rows:
            assert len(row) == 9
            [shape] = polygons([row], size, row[0])
            if shape.area > 400:
                filled.append(coverage[int(row[0])][painted.inside(shape, *size) > 0].mean())
    assert min(filled) > 0.3  # a cut-off corner fills half its rectangle, or less if stretched
    assert np.median(filled) > 0.85


@pytest.mark.parametrize("size", [64, 150])
def test_tiles(sets, size):
    run(f"tile {sets['detect']} -o out --size {size} --image-format png {KEEP_ALL}")
    assert_boxes_match(painted.outputs("out"))


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("imgsz", [100, 211, 450, 777])
def test_large_sources_are_shrunk_without_drift(suffix, imgsz):
    pixels = np.full((1501, 2003, 3), 90, np.uint8)
    pixels[901:1403, 1301:1905] = 255, 0, 0
    files.voc("in", {f"a.{suffix}": [("red", (1301, 901, 1905, 1403))]}, (2003, 1501))
    files.image(f"in/a.{suffix}", pixels=pixels)
    [(coverage, size, [row])] = augmented("in", f"--flip --imgsz {imgsz}")
    ys, xs = np.indices(size) + 0.5
    weights = coverage[0] * (coverage[0] > 0.1)
    centre = np.average(xs, weights=weights), np.average(ys, weights=weights)
    assert centre == pytest.approx(np.multiply(row[1:3], size), abs=0.2)
