"""Video frames: CVAT tracks, MOT and trackers' rows, from images or from the video file."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

import yoloprep
from yoloprep import Options, Recipe
from yoloprep.cli import run
from yoloprep.formats import READABLE, WRITABLE

FRAMES = 12


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def left_of(frame):
    return 4 + 8 * frame


def picture(frame):
    """A white square of 16 pixels, which moves to the right."""
    pixels = np.zeros((48, 128, 3), np.uint8)
    pixels[16:32, left_of(frame) : left_of(frame) + 16] = 255
    return pixels


def video(path, frames=FRAMES):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 10, (128, 48))
    for frame in range(frames):
        writer.write(picture(frame))
    writer.release()


def images(pattern, first):
    for frame in range(FRAMES):
        write(pattern % (frame + first), cv2.imencode(".png", picture(frame))[1].tobytes())


def track(frames=range(FRAMES), offset=0, task=""):
    boxes = "".join(
        f'<box frame="{n + offset}" xtl="{left_of(n)}" ytl="16" xbr="{left_of(n) + 16}" ybr="32"/>'
        for n in frames
    )
    return f'<track id="7" label="square" task_id="{task}">{boxes}</track>'


def cvat(frames=range(FRAMES)):
    meta = f"<meta><task><size>{FRAMES}</size></task></meta>"
    write("in/annotations.xml", f"<annotations>{meta}{track(frames)}</annotations>")


def mot(folder="in"):
    rows = [f"{n + 1},7,{left_of(n)},16,16,16,1,1,1\n" for n in range(FRAMES)]
    write(f"{folder}/gt/gt.txt", "".join(rows))


def tracker():
    for n in range(FRAMES):
        box = f"{(left_of(n) + 8) / 128} 0.5 0.125 {1 / 3}"
        write(f"in/labels/walk_{n + 1}.txt", f"0 {box} 0.9 7\n")


def assert_boxes_on_squares(count, **options):
    yoloprep.convert("in", "out", "coco", Options(**options))
    coco = json.loads(next(Path("out/annotations").glob("*.json")).read_text())
    names = {image["id"]: image["file_name"] for image in coco["images"]}
    assert len(names) == len(coco["annotations"]) == count
    for annotation in coco["annotations"]:
        pixels = cv2.imread(str(next(Path("out").rglob(names[annotation["image_id"]]))), 0)
        painted = cv2.boundingRect((pixels > 128).astype(np.uint8))
        assert annotation["bbox"] == pytest.approx(painted, abs=0.01)
        assert annotation["track_id"] == 7
    assert yoloprep.read("out")[0].objects.track.tolist() == [7] * count


@pytest.mark.parametrize("labels", [cvat, mot, tracker])
@pytest.mark.parametrize("every", [1, 5])
def test_frames_come_from_the_video(labels, every):
    labels()
    video("in/walk.mp4")
    assert_boxes_on_squares(len(range(0, FRAMES, every)), every=every, images="symlink")


@pytest.mark.parametrize(
    ("labels", "pattern", "first"),
    [
        (cvat, "in/images/frame_%06d.PNG", 0),
        (mot, "in/img1/%06d.png", 1),
        (mot, "in/img1/frame_%06d.PNG", 0),
        (tracker, "in/images/walk_%d.png", 1),
    ],
)
def test_frames_come_from_images(labels, pattern, first):
    labels()
    images(pattern, first)
    assert_boxes_on_squares(FRAMES)


@pytest.mark.parametrize("to", ["csv", "cvat"])
def test_track_ids_are_written_and_read_back(to):
    mot()
    images("in/img1/%06d.png", 1)
    yoloprep.convert("in", "out", to)
    assert yoloprep.read("out")[0].objects.track.tolist() == [7] * FRAMES


def test_boxes_move_evenly_between_keyframes():
    cvat([0, 4, FRAMES - 1])
    video("in/walk.mp4")
    assert_boxes_on_squares(FRAMES)


def lefts():
    """Return the left edge of each box, and the number of frames."""
    dataset, _ = yoloprep.read("in")
    return dataset.objects.box[:, 0].tolist(), len(dataset.images)


def test_a_track_that_never_ends_stays_until_the_last_frame():
    cvat([0, 2])
    video("in/walk.mp4")
    assert lefts() == ([4, 12] + [20] * (FRAMES - 2), FRAMES)
    assert "open-track" in {each.code for each in yoloprep.read("in")[1]}


def test_a_lone_shape_that_cvat_leaves_open_is_not_held():
    cvat([FRAMES - 2])
    video("in/walk.mp4")
    assert lefts() == ([left_of(FRAMES - 2)], FRAMES)


def test_frames_deleted_at_the_end_are_no_backgrounds():
    cvat([0, 1, 2])
    labels = Path("in/annotations.xml")
    labels.write_text(labels.read_text().replace('frame="1"', 'frame="1" keyframe="0"'))
    video("in/walk.mp4")
    assert lefts() == ([4, 12, 20], 3)


def test_images_that_may_count_from_one_are_refused():
    cvat()
    images("in/images/frame_%06d.png", 1)
    with pytest.raises(yoloprep.DatasetError) as caught:
        yoloprep.convert("in", "out")
    assert [each.code for each in caught.value.findings] == ["ambiguous-frames"]
    os.remove(f"in/images/frame_{FRAMES:06d}.png")
    assert len(yoloprep.read("in")[0].images) == FRAMES - 1


def test_a_project_numbers_its_tasks_through():
    tasks = "".join(
        f"<task><id>{name}</id><size>{FRAMES}</size><source>{name}.mp4</source></task>"
        for name in "ab"
    )
    meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
    tracks = track(task="a") + track(offset=FRAMES, task="b")
    write("in/annotations.xml", f"<annotations>{meta}{tracks}</annotations>")
    video("in/a.mp4")
    video("in/b.mp4")
    assert_boxes_on_squares(2 * FRAMES)


def noisy_clip(folder, number):
    """Write unrelated frames, whose width tells their clip under any name."""
    mot(folder)
    for frame in range(FRAMES):
        rng = np.random.default_rng([number, frame])
        noise = rng.integers(0, 255, (48, 128 + number), np.uint8)
        write(f"{folder}/img1/{frame + 1:06d}.png", cv2.imencode(".png", noise)[1].tobytes())


def four_clips():
    for number in range(4):
        noisy_clip(f"in/{number}", number)


def assert_clips_are_whole(sources, **options):
    images = yoloprep.read(sources, Options(**options))[0].images
    assert len(set(zip(images.size[:, 0], images.split, strict=True))) == 4
    assert len(set(images.split)) == 2


@pytest.mark.parametrize("to", [name for name in WRITABLE if name in READABLE])
def test_an_output_remembers_its_clips(to):
    four_clips()
    yoloprep.convert("in", "first.zip", to)
    yoloprep.convert("first.zip", "second", "yolo")
    assert_clips_are_whole("second", split="50/50")


@pytest.mark.parametrize("command", [["augment", "--fliplr", "1"], ["tile", "--size", "256"]])
def test_copies_and_tiles_stay_with_their_clip(command):
    four_clips()
    assert run([*command, "in", "-o", "out"]) == 0
    assert_clips_are_whole("out", fold="1/2")


def test_merged_clips_of_one_name_stay_apart():
    for number in range(4):
        noisy_clip(f"in{number}", number)
        with open(f"in{number}/gt/gt.txt", "a") as file:
            file.write(f"1,8,{number},0,9,9,1,1,1\n")
        yoloprep.convert(f"in{number}", f"out{number}", "voc")
    yoloprep.convert([f"out{number}" for number in range(4)], "merged", "coco")
    assert_clips_are_whole("merged", split="50/50")


def test_other_frames_follow_their_clip():
    four_clips()
    yoloprep.convert("in", "first", "yolo", Options(split="50/50", exclude=["*1.png"]))
    yoloprep.convert("in", "rest", "yolo", Options(exclude=["*[02-9].png"]))

    def split_by_width(source, **options):
        images = yoloprep.read(source, Options(**options))[0].images
        return set(zip(images.size[:, 0], images.split, strict=True))

    assert split_by_width("rest", like="first", seed=1) == split_by_width("first")


def test_no_mosaic_shows_a_held_out_clip():
    four_clips()
    yoloprep.convert("in", "frames", "yolo", Options(exclude=["*[02-9].png"]))
    recipe = Recipe.of(mosaic=1, originals=False, imgsz=64)
    yoloprep.augment("in", "copies", recipe, Options(exclude=["*1.png"]))
    images = yoloprep.read(["frames", "copies"], Options(split="75/25"))[0].images
    (held_out,) = set(images.clip[images.split > 0])
    shown = {each.clip for record in images.provenance if record for each in record.originals}
    assert len(shown) == 3
    assert held_out not in shown


def test_check_finds_a_divided_clip():
    noisy_clip("in", 0)
    yoloprep.convert("in", "out", "yolo")
    for kind, suffix in (("images", "png"), ("labels", "txt")):
        os.renames(f"out/{kind}/train/000001.{suffix}", f"out/{kind}/val/000001.{suffix}")
    write("out/data.yaml", "train: images/train\nval: images/val\nnames: [pedestrian]\n")
    (finding,) = (each for each in yoloprep.check("out").findings if each.code == "near-duplicate")
    assert "same video" in finding.message


def test_thinned_frames_are_not_said_to_lack_labels():
    cvat()
    images("in/images/frame_%06d.PNG", 0)
    _, findings = yoloprep.read("in", yoloprep.Options(every=2))
    assert "unused-images" not in {each.code for each in findings}


def test_every_thins_an_output():
    four_clips()
    yoloprep.augment("in", "out", Recipe.of(fliplr=1))
    images = yoloprep.read("out", Options(every=5))[0].images
    assert sorted(images.frame) == [0] * 8 + [5] * 8 + [10] * 8


@pytest.mark.parametrize(("step", "ids"), [("mosaic", [-1]), ("mixup", [-1]), ("flip", [7])])
def test_track_ids_never_repeat_in_a_copy(step, ids):
    noisy_clip("in", 0)
    command = ["augment", "in", "-o", "out", "--to", "coco", "--no-originals", f"--{step}"]
    assert run(command) == 0
    dataset, _ = yoloprep.read("out")
    for row, record in enumerate(dataset.images.provenance):
        if len(record.sources) > 1 or step == "flip":
            assert set(dataset.objects.track[dataset.objects.image == row]) <= set(ids)
    assert ids[0] in dataset.objects.track


def test_a_clip_stays_in_one_split():
    four_clips()
    dataset, _ = yoloprep.read("in", Options(split="50/50"))
    assert len(set(zip(dataset.images.clip, dataset.images.split, strict=True))) == 4
    assert dataset.splits == ["train", "val"]


def test_shards_agree_on_the_frames_of_a_video():
    cvat()
    video("in/walk.mp4")
    yoloprep.augment("in", "a.zip")
    for shard in ("0/2", "1/2"):
        yoloprep.augment("in", "b.zip", options=Options(shard=shard))
    assert Path("a.zip").read_bytes() == Path("b.zip").read_bytes()


def test_a_video_that_is_too_short_is_refused():
    mot()
    video("in/walk.mp4", FRAMES - 1)
    with pytest.raises(yoloprep.DatasetError) as caught:
        yoloprep.convert("in", "out")
    assert [(each.code, each.file) for each in caught.value.findings] == [
        ("bad-video", os.path.abspath("in/walk.mp4"))
    ]


@pytest.mark.parametrize(
    "content",
    [
        "1,7,10.5,16,16,16,1,1,1\r2,7,12,16,16,16,1,1,1\r",
        "1;7;10,5;16;16;16;1;1;1\n;;;;;;;;\n2;7;12;16;16;16;1;1;1\n",
        "1\t7\t1.05E+01\t16\t16\t16\n2\t7\t1.2E+01\t16\t16\t16\n",
        '"1","7","10.5","16","16","16",\n"2","7","12","16","16","16",\n',
    ],
)
def test_mot_is_read_as_spreadsheets_save_it(content):
    write("in/gt/gt.txt", content)
    images("in/img1/%06d.png", 1)
    assert yoloprep.read("in")[0].objects.box.tolist() == [[10.5, 16, 26.5, 32], [12, 16, 28, 32]]


def test_mot_rows_to_ignore_are_counted():
    write("in/gt/gt.txt", "1,1,4,16,16,16,1,1,1\n1,2,40,16,16,16,0,8,1\n")
    images("in/img1/%06d.png", 1)
    summary = yoloprep.convert("in/gt/gt.txt", "out")
    assert (summary.objects.written, summary.objects.dropped) == (1, {"crowd": 1})


def test_ids_without_confidences_are_read_and_angles_are_not():
    images("in/%d.png", 0)
    write("in/0.txt", "0 0.5 0.5 0.1 0.1 1\n0 0.2 0.2 0.1 0.1 2\n")
    assert yoloprep.read("in")[0].objects.track.tolist() == [1, 2]
    write("in/0.txt", "0 0.5 0.5 0.1 0.1 45\n0 0.2 0.2 0.1 0.1 30\n")
    with pytest.raises(yoloprep.DatasetError):
        yoloprep.read("in")
