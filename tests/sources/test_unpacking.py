"""An archive gives what its folder gives, and leaves no trace of the unpacked copy."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from PIL import Image

import yoloprep
from yoloprep import Options, cli
from yoloprep.cli import run
from yoloprep.files import archives


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def source(tmp_path):
    """A YOLO dataset, with one box over the edge so that there is a finding."""
    folder = tmp_path / "wrap" / "pets"
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("cat\n")
    for number in range(6):
        Image.new("RGB", (64, 48), (40 * number, 9, 9)).save(folder / f"é{number}.jpg")
        (folder / f"é{number}.txt").write_text(f"0 {0.45 + number / 10} 0.5 0.3 0.3\n")
    return folder


@pytest.fixture
def archive(source):
    return shutil.make_archive("pets", "zip", source.parent)


def files_of(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if "yoloprep" not in str(path.relative_to(folder))
    }


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_gives_the_bytes_of_its_folder(source, temp, kind):
    (source.parent / "__MACOSX").mkdir()
    (source.parent / "__MACOSX" / "._a.txt").write_text("0 0.5 0.5 0.1 0.1")
    packed = shutil.make_archive("pets", kind, source.parent)
    yoloprep.augment(source, "a")
    yoloprep.augment(packed, "b")
    assert files_of("a") == files_of("b")
    assert json.loads(Path("b/yoloprep.json").read_text())["sources"] == [f"{packed}/pets"]
    assert not os.listdir(temp)


COMMANDS = [
    "check pets.zip",
    "check pets.zip/pets",
    "stats pets.zip",
    "report pets.zip -o page.html",
    "diff pets.zip pets.zip -o page.html",
    "preview pets.zip -o sheet.jpg",
    "convert yolo2voc pets.zip -o out --images symlink",
    "convert yolo2voc pets.zip -o out --strict",
    "convert yolo2coco wrap/pets -o out --like pets.zip",
    "convert coco2yolo pets.zip -o out",
    "augment pets.zip -o out --flip",
    "augment pets.zip --preview sheet.jpg --mosaic",
    "tile pets.zip -o out --size 32",
    "tensorize pets.zip -o out --imgsz 32",
    "audit pets.zip --predictions guesses.zip -o page.html",
    "audit wrap/pets --images-dir pets.zip/pets --predictions guesses.zip",
]


def test_every_command_is_tried_on_an_archive():
    assert {command.split()[0] for command in COMMANDS} == set(cli.yoloprep.commands)


@pytest.mark.parametrize("command", COMMANDS)
def test_only_the_archive_is_named(archive, temp, tmp_path, capsys, command):
    with zipfile.ZipFile("guesses.zip", "w") as guesses:
        for number in range(6):
            right = f"0 {0.45 + number / 10} 0.5 0.3 0.3 0.8\n"
            extra = "" if number else "0 0.1 0.1 0.2 0.2 0.9\n"  # a suspect, which has a path
            guesses.writestr(f"labels/é{number}.txt", right + extra)
    run([*command.split(), "--json"])
    printed = capsys.readouterr()
    assert "pets.zip/pets" in printed.out
    assert "scratch" not in printed.out + printed.err
    assert not os.listdir(temp)
    for path in tmp_path.rglob("*"):
        assert not path.is_symlink()
        assert path.is_dir() or b"yoloprep-scratch" not in path.read_bytes()


def test_shards_agree_on_images_from_an_archive(source, archive):
    for shard in ("0/2", "1/2"):
        summary = yoloprep.augment(source, "out", options=Options(images_dir=archive, shard=shard))
    assert summary.status == "complete"
    assert "scratch" not in Path("out/provenance.jsonl").read_text()


def test_tensors_never_point_to_temporary_images(archive):
    with pytest.raises(yoloprep.YoloprepError, match="--imgsz"):
        yoloprep.tensorize(archive, "out")
    yoloprep.tensorize(archive, "out", yoloprep.Grid(imgsz=32))
    assert Path("out/train/index.txt").read_text().split() == [f"é{n}.jpg" for n in range(6)]


def test_samples_come_from_an_archive(source, archive):
    script = (
        "import sys, yoloprep; a, b = map(yoloprep.Samples, sys.argv[1:]);"
        "print(sum((x.image == y.image).all() for x, y in zip(a, b)), *b.findings)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, source, archive], text=True)
    assert printed.startswith("6 ")
    assert "scratch" not in printed


def test_shards_and_resume_know_the_job_until_the_archive_changes(archive):
    assert yoloprep.convert(archive, "out", options=Options(shard="0/2")).status == "partial"
    assert yoloprep.convert(archive, "out", options=Options(shard="1/2")).status == "complete"
    assert yoloprep.convert(archive, "out", options=Options(resume=True)).images.written == 6
    os.utime(archive, (1, 1))
    with pytest.raises(yoloprep.YoloprepError, match="another job"):
        yoloprep.convert(archive, "out", options=Options(resume=True))


def test_the_paths_of_read_last_until_the_program_ends(archive, temp):
    script = (
        "import os, sys, yoloprep; dataset, _ = yoloprep.read('pets.zip');"
        "print(sum(map(os.path.isfile, dataset.images.path)), flush=True); sys.stdin.read()"
    )
    start = {"env": {**os.environ, "TMPDIR": str(temp)}, "stdin": subprocess.PIPE}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **start) as killed:
        assert killed.stdout.readline().strip() == b"6"
        yoloprep.stats(archive)
        assert len(os.listdir(temp)) == 1  # a folder in use is left alone
        killed.send_signal(signal.SIGKILL)
    subprocess.run(command, check=True, **{**start, "stdin": subprocess.DEVNULL})
    assert not os.listdir(temp)


@pytest.mark.parametrize("name", ["../a.txt", "b/../../a.txt", "..\\a.txt", "{temp}/a.txt"])
def test_no_entry_leads_outside(temp, name):
    name = name.format(temp=temp)
    with zipfile.ZipFile("bad.zip", "w") as packed:
        packed.writestr(zipfile.ZipInfo(name), "text")
    with tarfile.open("bad.tar", "w") as packed:
        packed.addfile(tarfile.TarInfo(name), io.BytesIO())
    for path in ("bad.zip", "bad.tar"):
        with pytest.raises(yoloprep.YoloprepError, match="leads outside"):
            yoloprep.stats(path)
    assert not os.listdir(temp)


def test_hard_links_are_read_and_symbolic_ones_refused(source):
    os.link(source / "é0.txt", source / "same.txt")
    os.link(source / "é0.jpg", source / "same.jpg")
    assert yoloprep.check(shutil.make_archive("hard", "gztar", source)).images == 7
    (source / "link.jpg").symlink_to("é1.jpg")
    with pytest.raises(yoloprep.YoloprepError, match="is a link"):
        yoloprep.check(shutil.make_archive("soft", "gztar", source))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_short_download_is_refused(source, temp, kind, share):
    path = Path(shutil.make_archive("pets", kind, source))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(yoloprep.YoloprepError, match="cut short"):
        yoloprep.stats(path)
    assert not os.listdir(temp)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"MOST_ENTRIES": 3}, "entries"),
        ({"MOST_BYTES": 100}, "GB"),
        ({"MOST_RATIO": 0, "_BYTES_AT_ANY_RATIO": 100}, "times its size"),
    ],
)
def test_limits(archive, monkeypatch, limits, message):
    for name, value in limits.items():
        monkeypatch.setattr(archives, name, value)
    with pytest.raises(yoloprep.YoloprepError, match=message):
        yoloprep.stats(archive)


def test_a_full_disk_is_refused(archive, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(yoloprep.YoloprepError, match="TMPDIR"):
        yoloprep.stats(archive)
