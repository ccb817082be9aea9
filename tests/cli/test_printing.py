"""One cause is one message, with a few examples whose paths start at the source."""

import os

import files
import pytest

from yoloprep import cli

BOX = (10, 20, 400, 60)


def printed(capsys, command):
    cli.run(command.split())
    return capsys.readouterr()


@pytest.mark.parametrize(("count", "shown"), [(4, 4), (5, 3)])
def test_no_line_is_spent_to_hide_one_line(capsys, count, shown):
    files.voc("in", {f"deep/{n}.jpg": [("cat", BOX)] for n in range(count)})
    lines = printed(capsys, f"check {os.path.abspath('in')}").out.splitlines()
    assert sum(line.startswith("    deep/") for line in lines) == shown
    assert any("2 more" in line for line in lines) == (shown < count)


def test_verbose_lists_everything(capsys):
    files.voc("in", {f"{n}.jpg": [("cat", BOX)] for n in range(9)})
    assert printed(capsys, "check in --verbose").out.count(".xml:") == 9


def test_forgotten_images_get_one_short_message(capsys):
    for number in range(82):
        files.write(f"in/{number}.txt", "0 .5 .5 .2 .2")
    files.write("in/classes.txt", "cat")
    message = printed(capsys, "convert in --to voc -o out").err
    assert len(message.splitlines()) == 7
    assert "--images-dir" in message
    assert "--skip-bad" not in message


def test_a_clean_run_is_quiet_and_shows_the_ids_of_its_files(capsys):
    categories = {id: f"class number {id}" for id in range(1, 81)}
    files.coco("in/instances_train.json", {"a.jpg": [{}]}, categories)
    files.coco("in/captions_train.json", {"a.jpg": []})
    result = printed(capsys, "convert in --to coco -o out")
    assert not result.err
    (line,) = [line for line in result.out.splitlines() if "Classes" in line]
    assert "1 class number 1, 2 class number 2" in line
    assert len(line) <= 80


def test_cropping_by_augment_is_not_told_as_a_loss(sample, capsys):
    command = f"augment {sample}/voc --mosaic --imgsz 64 -o"
    assert "out of view" not in printed(capsys, f"{command} a").out
    assert "out of view" in printed(capsys, f"{command} b --verbose").out


@pytest.mark.parametrize("typed", ["gone", "../gone", "{}/gone"])
def test_an_error_shows_a_path_as_it_was_typed(capsys, typed):
    path = typed.format(os.getcwd())
    assert printed(capsys, f"check {path}").err == f"Error: {path} does not exist\n"


def test_an_image_is_named_only_if_its_label_file_has_another_name(capsys):
    files.voc("voc", {"a.jpg": [("cat", BOX)]})
    files.coco("coco/all.json", {"a.jpg": [{"bbox": BOX}]})
    assert "a.xml:3: 'cat' at (10, 20, 400, 60) reaches" in printed(capsys, "check voc").out
    assert "in a.jpg reaches" in printed(capsys, "check coco").out


def test_augment_says_once_that_it_needs_the_images(capsys):
    files.write("in/a.xml", files.voc_xml("a.jpg", [("cat", (10, 20, 40, 60))]))
    [line] = printed(capsys, "augment in -o out").err.splitlines()
    assert "--images-dir DIR" in line


def test_each_reason_for_leaving_out_has_a_line(capsys):
    files.voc("in", {"a.jpg": [("cat", BOX), ("cat", (5, 5, 5, 5))], "b.jpg": [("cat", BOX)]})
    os.remove("in/b.jpg")
    assert (
        "  Left out  1 image and 1 object: image file not found\n            1 object: no area\n"
    ) in printed(capsys, "convert in --to yolo -o out").out


def test_stats_speaks_of_a_grid_only_if_asked(capsys):
    files.voc("in", {"a.jpg": [("cat", BOX)]})
    assert "grid" not in printed(capsys, "stats in").out
    assert "7×7 grid" in printed(capsys, "stats in --grid 7").out


def test_a_few_long_class_names_are_all_listed(capsys):
    names = [f"{drug} 325 MG Oral Tablet" for drug in ("Acetaminophen", "Ibuprofen", "Ibuprofin")]
    files.voc("in", {"a.jpg": [(name, (10, 20, 40, 60)) for name in names]})
    assert cli.run(["convert", "in", "--to", "yolo", "-o", "out"]) == 0
    printed = capsys.readouterr().out
    assert all(f"{label} {name}" in printed for label, name in enumerate(names))
    assert max(map(len, printed.splitlines())) <= 80


def test_labels_without_images_are_not_offered_for_training(capsys):
    for name in "abcde":
        files.write(f"in/{name}.xml", files.voc_xml(f"{name}.jpg", [("cat", (10, 20, 40, 60))]))
    assert cli.run(["convert", "in", "--to", "yolo", "-o", "out", "--split", "80/20"]) == 0
    printed = capsys.readouterr().out
    assert "without the image files" in printed
    assert "yolo detect train" not in printed


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ("convert in --to yolo -o out --rename cat=house cat", "put that in quotes"),
        ("convert in --to yolo -o out --images-dir fotos", "--images-dir fotos does not exist"),
        ("audit in --predictions best.pt", "save_json=True"),
    ],
)
def test_an_ordinary_mistake_is_named(capsys, mistake, advice):
    files.voc("in", {"a.jpg": [("cat", (10, 20, 40, 60))]})
    files.write("best.pt", b"\x80\x02weights")
    assert cli.run(mistake.split()) == 2
    assert advice in capsys.readouterr().err
