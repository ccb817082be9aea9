"""Samples gives a training loop the copies that augment stores."""

import multiprocessing
import pickle
import re
from collections import Counter, defaultdict
from pathlib import Path

import files
import numpy as np
import painted
import pytest
from PIL import Image

import yoloprep
from yoloprep import Grid, Options, Recipe, Samples
from yoloprep.augmentation import copies
from yoloprep.files import pixels
from yoloprep.training import cache

ONE_CORE = Options(jobs=1)
LOSSLESS = Options(jobs=1, image_format="png")
MOSAIC = Recipe.of("mosaic", "mixup", "hsv", "flip", imgsz=64)


def cats(count):
    files.voc("in", {f"{n}.png": [("cat", (10 + n, 20, 60, 60))] for n in range(count)})


@pytest.fixture
def four_blocks(monkeypatch):
    monkeypatch.setattr(copies, "_MOST_IN_BLOCK", 10)
    cats(37)


@pytest.fixture
def decoded(monkeypatch):
    """The path of each file, whenever it is decoded."""
    paths = []
    decode = pixels.decode
    monkeypatch.setattr(
        pixels, "decode", lambda path, *rest: paths.append(path) or decode(path, *rest)
    )
    return paths


def content(samples):
    return {each.name: (each.image.tobytes(), each.boxes.tobytes()) for each in samples}


def assert_stored(samples, out="out"):
    stored = files.labels(out, (64, 64))
    for sample in samples:
        key = f"{samples.split}/{sample.name}"
        np.testing.assert_array_equal(sample.image, files.pixels(f"{out}/images/{key}.png"))
        assert [samples.classes[n] for n in sample.labels] == [name for name, _ in stored[key]]
        boxes = np.reshape([box for _, box in stored[key]], (-1, 4))
        np.testing.assert_allclose(sample.boxes, boxes, atol=0.01)


@pytest.mark.parametrize(
    "switches", [("mosaic", "mixup", "hsv"), ("hsv", "flip"), ("mixup", "hsv")]
)
def test_an_epoch_is_the_stored_copy(four_blocks, switches):
    recipe = Recipe.of(*switches, imgsz=64, copies=6)
    yoloprep.augment("in", "out", recipe, LOSSLESS)
    samples = Samples("in", recipe, ONE_CORE)
    for epoch in (5, 0, 4):
        samples.set_epoch(epoch)
        assert set(content(samples)) == {f"{n}__aug{epoch + 1}" for n in range(37)}
        assert_stored(samples)


def test_partners_change_after_five_copies(four_blocks):
    yoloprep.augment("in", "out", Recipe.of("mosaic", imgsz=32, copies=15), ONE_CORE)
    early = defaultdict(set)
    ever = defaultdict(set)
    for made in files.provenance("out"):
        source, number = Path(made["image"]).stem.split("__aug")
        names = {each["name"] for each in made["sources"]}
        ever[source] |= names
        early[source] |= names if int(number) <= 5 else set()
    assert len(files.provenance("out")) == 37 * 15
    assert max(map(len, early.values())) <= 10
    assert np.mean([len(names) for names in ever.values()]) > 13


def test_a_recipe_with_few_pictures_fills_every_epoch_at_its_own_odds():
    cats(10)
    samples = Samples("in", Recipe.of("flip"), ONE_CORE)
    flipped = Counter()
    for epoch in range(20):
        samples.set_epoch(epoch)
        for sample in samples:
            original = files.pixels(f"in/{sample.name.split('__')[0]}.png")
            is_flipped = sample.boxes[0, 0] == 40
            np.testing.assert_array_equal(sample.image, original[:, :: -1 if is_flipped else 1])
            flipped[is_flipped] += 1
    assert flipped.total() == 200
    assert 75 < flipped[True] < 125


@pytest.mark.parametrize("task", ["segment", "pose", "obb"])
def test_shapes_are_those_of_the_stored_copy(tmp_path, task):
    painted.build(tmp_path / "in", "detect" if task == "obb" else task)
    recipe = Recipe.of("mosaic", "flip", degrees=20, imgsz=128)
    options = Options(jobs=1, task=task)
    yoloprep.augment("in", "out", recipe, options)
    rows = files.rows("out")
    [batch] = Samples("in", recipe, options).batches(10)
    stored = [row for name in batch.names for row in rows[f"train/{name}"]]
    assert batch.counts.tolist() == [len(rows[f"train/{name}"]) for name in batch.names]
    assert batch.labels.tolist() == [row[0] for row in stored] != []
    for number, row in enumerate(stored):
        if task == "pose":
            np.testing.assert_allclose(
                (batch.keypoints[number] / (128, 128, 1)).ravel(), row[5:], atol=1e-4
            )
        else:
            points = (
                batch.corners[number] if task == "obb" else batch.outlines.joined().rings(number)[0]
            )
            np.testing.assert_allclose(points.ravel() / 128, row[1:], atol=1e-4)


def test_val_is_only_resized_and_lends_nothing(decoded):
    cats(12)
    options = Options(jobs=1, split="50/50", image_format="png")
    yoloprep.convert("in", "out", options=options, fit=yoloprep.Fit(imgsz=64))
    val = Samples("in", MOSAIC, options, split="val")
    val.set_epoch(3)
    assert_stored(val)
    held_out = set(content(val))
    train = Samples("in", MOSAIC, options)
    decoded.clear()
    assert len(list(train)) + len(held_out) == 12
    assert not held_out & {Path(path).stem for path in decoded}
    assert Samples("in", Recipe(), options, split="val")[0].image.shape == (80, 100, 3)


def test_an_epoch_is_shuffled_and_decodes_each_image_once(four_blocks, decoded):
    samples = Samples("in", MOSAIC, ONE_CORE)
    orders = []
    for epoch in (0, 1):
        samples.set_epoch(epoch)
        decoded.clear()
        orders.append([sample.name.split("__")[0] for sample in samples])
        assert len(decoded) == len(set(decoded)) == 37
    assert orders[0] != orders[1]


def test_one_sample_decodes_only_what_it_shows(four_blocks, decoded):
    samples = Samples("in", Recipe.of("mosaic", imgsz=64), ONE_CORE)
    whole = content(samples)
    for index in (30, 2, -1, np.int64(17)):
        decoded.clear()
        assert content([samples[index]]).items() <= whole.items()
        assert len(decoded) <= 4
    with pytest.raises(IndexError):
        samples[37]


def test_ranks_take_equal_steps_and_cover_the_epoch(four_blocks):
    samples = Samples("in", MOSAIC, ONE_CORE)
    ranks = [list(samples.batches(4, workers=2, rank=rank, ranks=3)) for rank in range(3)]
    assert [sorted(len(batch.names) for batch in own) for own in ranks] == [[1, 4, 4, 4]] * 3
    assert {name for own in ranks for batch in own for name in batch.names} == set(content(samples))
    assert [len(batch.names) for batch in samples.batches(16, drop_last=True)] == [16, 16]


def test_ranks_score_no_val_image_twice():
    cats(10)
    val = Samples("in", MOSAIC, Options(jobs=1, split="50/50"), split="val")
    ranks = [val.batches(2, rank=rank, ranks=7) for rank in range(7)]
    assert [name for own in ranks for batch in own for name in batch.names] == list(content(val))


def test_workers_decode_different_blocks(four_blocks, decoded):
    batches = Samples("in", MOSAIC, ONE_CORE).batches(2, workers=2)
    decoded.clear()
    for worker in range(2):
        own = pickle.loads(pickle.dumps(batches))
        for index in range(worker, len(own), 2):
            own[index]
    assert len(decoded) <= 37 + 10  # one block may be shared


def serve(samples, pipe):
    """As a loader's persistent worker does."""
    while (index := pipe.recv()) is not None:
        pipe.send(content([samples[index]]))
    samples.set_epoch(99)


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_running_worker_follows_the_epoch_and_the_recipe(method, monkeypatch):
    cats(4)
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    samples = Samples("in", MOSAIC, ONE_CORE, cache=True, steps=[lambda image, rng: 255 - image])
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    worker = context.Process(target=serve, args=(samples, theirs), daemon=True)
    worker.start()
    theirs.close()
    for epoch, recipe in [(0, None), (7, None), (7, Recipe.of("flip"))]:
        samples.set_epoch(epoch, recipe)
        ours.send(1)
        assert ours.recv() == content([samples[1]])
    ours.send(None)
    worker.join()
    assert samples.epoch == 7


def run_rank(samples):
    """Starts a worker before it first sets the epoch."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    context.Process(target=serve, args=(samples, theirs), daemon=True).start()
    samples.set_epoch(4)
    ours.send(0)
    assert list(ours.recv()) == ["0__aug5"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_rank_reaches_its_own_workers_alone():
    cats(2)
    samples = Samples("in", MOSAIC, ONE_CORE)
    rank = multiprocessing.get_context("fork").Process(target=run_rank, args=(samples,))
    rank.start()
    rank.join()
    assert (rank.exitcode, samples.epoch) == (0, 0)


def test_bands_and_sixteen_bits_are_kept():
    cats(1)
    deep = np.arange(8000, dtype=np.uint16).reshape(80, 100) * 8
    Image.fromarray(deep).save("in/0.png")
    image = Samples("in", Recipe(), ONE_CORE, cache=True)[0].image
    np.testing.assert_array_equal(image, np.dstack([deep] * 3), strict=True)

    files.voc("bands", {"0.tiff": [("cat", (10, 20, 60, 60))]})
    first, *others = [Image.new("L", (100, 80), band) for band in range(5)]
    first.save("bands/0.tiff", save_all=True, append_images=others)
    image = Samples("bands", Recipe(), ONE_CORE, cache=True)[0].image
    assert image.shape == (80, 100, 5)
    assert image[0, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_pickled_copy_is_equal_and_independent():
    cats(4)
    samples = Samples("in", MOSAIC, ONE_CORE, cache=True)
    samples.set_epoch(2)
    before = content(samples)
    copy = pickle.loads(pickle.dumps(samples))
    samples.set_epoch(3)
    assert content(copy) == before != content(samples)


def test_the_last_epochs_mix_nothing_and_keep_their_size():
    cats(6)
    unmixed = Recipe.of("hsv", "flip", scale=0.5, translate=0.1, imgsz=64, copies=4)
    yoloprep.augment("in", "out", unmixed, LOSSLESS)
    samples = Samples("in", MOSAIC, ONE_CORE, epochs=4, close_mosaic=2)
    samples.set_epoch(1)
    assert max(len(sample.labels) for sample in samples) > 1
    samples.set_epoch(2)
    assert_stored(samples)

    changed = Samples("in", MOSAIC, ONE_CORE)
    changed.set_epoch(1, Recipe.of("hsv", "flip", scale=0.5, translate=0.1))
    changed.set_epoch(3)
    assert_stored(changed)


def test_targets_are_those_of_tensorize():
    cats(5)
    recipe = Recipe.of(preset="yolov1", imgsz=64, originals=False)
    grid = Grid(7, imgsz=64, pixels="imagenet", num_classes=20)
    yoloprep.augment("in", "out", recipe, LOSSLESS)
    yoloprep.tensorize("out", "tensors", grid, ONE_CORE)
    [batch] = Samples("in", recipe, ONE_CORE, grid=grid).batches(16)
    names = [Path(line).stem for line in Path("tensors/train/index.txt").read_text().splitlines()]
    rows = [names.index(name) for name in batch.names]
    assert batch.targets.shape == (5, 7, 7, 30)
    np.testing.assert_allclose(batch.targets, np.load("tensors/train/targets.npy")[rows], atol=1e-4)
    np.testing.assert_array_equal(batch.images, np.load("tensors/train/images.npy")[rows])


@pytest.mark.parametrize(
    "recipe", [MOSAIC, Recipe.of("mosaic", native_scale=True, imgsz=48), Recipe.of("flip")]
)
def test_the_cache_changes_nothing_and_decodes_no_more(four_blocks, decoded, recipe):
    plain = Samples("in", recipe, ONE_CORE)
    cached = Samples("in", recipe, ONE_CORE, cache=True)
    for epoch in (0, 6):
        plain.set_epoch(epoch)
        cached.set_epoch(epoch)
        expected = content(plain)
        decoded.clear()
        assert content(cached) == expected
        assert not decoded


def test_a_sample_may_be_edited_in_place():
    cats(2)
    samples = Samples("in", Recipe(), ONE_CORE, cache=True)
    before = content(samples)
    for sample in samples:
        sample.image[:] = 0
        sample.boxes[:] = 0
    assert content(samples) == before


def test_a_cache_that_would_not_fit_is_refused(monkeypatch):
    files.voc("in", {f"{n}.jpg": [("cat", (1, 2, 30, 40))] for n in range(3)}, size=(1000, 1000))
    monkeypatch.setattr(cache, "_free_bytes", lambda: 8_000_000)
    with pytest.raises(yoloprep.UsageError, match="would take 9 MB"):
        Samples("in", Recipe(), ONE_CORE, cache=True)


def test_grey_and_transparent_images_share_a_batch_with_colour():
    cats(3)
    Image.new("L", (100, 80), 7).save("in/0.png")
    Image.new("RGBA", (100, 80), (1, 2, 3, 128)).save("in/1.png")
    [batch] = Samples("in", Recipe(), ONE_CORE).batches(3)
    corners = dict(zip(batch.names, batch.images[:, 0, 0].tolist(), strict=True))
    assert (corners["0__aug1"], corners["1__aug1"]) == ([7, 7, 7], [1, 2, 3])


def test_a_damaged_image_is_named():
    cats(3)
    samples = Samples("in", MOSAIC, ONE_CORE)
    data = Path("in/1.png").read_bytes()
    files.write("in/1.png", data[:100] + bytes(len(data) - 112) + data[-12:])
    with pytest.raises(yoloprep.YoloprepError, match=r"1\.png") as raised:
        list(samples)
    assert type(raised.value) is yoloprep.YoloprepError
    with pytest.raises(yoloprep.DatasetError, match=r"1\.png"):
        Samples("in", MOSAIC, ONE_CORE)
    assert len(list(Samples("in", MOSAIC, Options(jobs=1, skip_bad=True)))) == 2


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Samples("in", split="val"), "no val images"),
        (lambda: Samples("in", split="valid"), "train, val or test"),
        (lambda: Samples("in", close_mosaic=10), "give epochs"),
        (lambda: Samples("in", Recipe(balance=True)), "weighted sampler"),
        (lambda: Samples("in", MOSAIC, grid=Grid(imgsz=448)), "give one"),
        (lambda: Samples("in").set_epoch(-1), "counted from 0"),
        (lambda: Samples("in").batches(0), "at least one"),
        (lambda: Samples("in").batches(2, rank=2, ranks=2), "no rank 2"),
        (lambda: list(Samples("in", Recipe()).batches(2)), "give the recipe an imgsz"),
    ],
)
def test_wrong_use_is_explained(use, message):
    cats(1)
    files.voc("in", {"wide.png": [("cat", (1, 2, 30, 40))]}, size=(200, 80))
    with pytest.raises(yoloprep.UsageError, match=re.escape(message)):
        use()
