"""Times every command beside its peer, and prints a Markdown table. See docs/performance.md."""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SMALL = 20  # images
TIMED_CALL = """
import sys, time
start = time.perf_counter()
import yoloprep as y
src, out = sys.argv[1:]
y.{}
print(time.perf_counter() - start)
"""


class Case(NamedTuple):
    name: str
    kind: str  # of input; see inputs.py
    count: int  # images in the large input
    command: str
    call: str
    peer: str = ""
    suffix: str = ""  # of OUT; None for a command without one


def convert(source, to, task="", count=20_000, peer="", kind=""):
    options = f"y.Options(images='none', task={task or None!r})"
    command = f"convert {source}2{to}" + f" --task {task}" * bool(task)
    call = f"convert(src, out, {to!r}, {options})"
    return Case(command, kind or source, count, f"{command} --images none", call, peer)


def augment(switches, kind="yolo", count=1000, peer="", task=None):
    command = f"augment --{' --'.join(switches.split())}" + f" --task {task}" * bool(task)
    recipe = f"y.Recipe.of(*{switches.split()}, copies=3, originals=False)"
    call = f"augment(src, out, {recipe}, y.Options(task={task!r}))"
    return Case(command, kind, count, f"{command} --copies 3 --no-originals", call, peer)


def plain(command, kind, count, call, **others):
    return Case(command, kind, count, command, call, **others)


USUAL, MIXED = "mosaic hsv flip", "mosaic mixup hsv flip"
CASES = [
    augment(USUAL, peer="Ultralytics"),
    augment(USUAL, peer="JPEG alone"),
    augment(MIXED, peer="Ultralytics with MixUp"),
    augment(MIXED, "yolo-12mp", 200, "Ultralytics with MixUp"),
    augment("hsv flip", peer="Albumentations"),
    *(augment(USUAL, task, task=task) for task in ("segment", "pose", "obb")),
    plain("tile", "coco-12mp", 60, "tile(src, out)", peer="SAHI"),
    plain("tensorize", "voc", 20_000, "tensorize(src, out)", peer="ElementTree"),
    plain("tensorize --imgsz 448", "voc", 1000, "tensorize(src, out, y.Grid(imgsz=448))"),
    *(
        convert(source, to, peer=f"panlabel {source}2{to}" * (source != to))
        for source, to in itertools.product(("voc", "coco", "yolo"), repeat=2)
    ),
    convert("coco", "yolo", count=120_000, peer="panlabel coco2yolo"),
    convert("coco", "yolo", "segment", peer="convert_coco"),
    convert("coco", "yolo", "pose", kind="pose"),
    convert("yolo", "coco", "segment", kind="segment"),
    convert("dota", "yolo", "obb"),
    *(convert(source, "yolo") for source in ("labelme", "kitti", "tensors", "hf", "csv")),
    *(
        convert(source, "yolo", peer=f"panlabel {source}2yolo")
        for source in ("cvat", "labelstudio", "createml", "via")
    ),
    *(convert("voc", to) for to in ("rfdetr", "hf", "csv", "cvat", "labelstudio")),
    convert("voc", "darknet"),
    plain("convert voc2yolo --imgsz 640", "voc", 1000, "convert(src, out, fit=y.Fit(imgsz=640))"),
    plain("convert voc2crops", "voc", 1000, "convert(src, out, 'crops')"),
    plain(
        "convert voc2yolo --max-side 320", "voc", 1000, "convert(src, out, fit=y.Fit(max_side=320))"
    ),
    Case(
        "convert voc2yolo -o OUT.zip",
        "voc",
        1000,
        "convert voc2yolo",
        "convert(src, out)",
        "",
        ".zip",
    ),
    plain("check", "yolo", 1000, "check(src)", suffix=None),
    plain("stats", "yolo", 20_000, "stats(src)", suffix=None),
    plain("preview", "yolo", 20_000, "preview(src, out)", suffix=".jpg"),
    plain("report", "yolo", 100_000, "report(src, out)", suffix=".html"),
]
SCALE = "augment --mosaic --mixup --hsv --flip --no-originals"
SCALE_COUNTS = (10_000, 100_000, 10_000)  # the smaller twice, to show any drift of the machine


def measure(words, work, suffix, times_itself):
    """Seconds, and the peak MB of the largest process. OUT stands for a new path."""
    with tempfile.TemporaryDirectory(dir=work) as scratch, tempfile.TemporaryFile("w+") as log:
        out = os.path.join(scratch, f"out{suffix or ''}")
        os.sync()  # or this run would pay for the writes of the last
        start = time.perf_counter()
        words = [out if word == "OUT" else str(word) for word in words]
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=log, stderr=log).pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if status:
        sys.exit(f"{printed[-2000:]}\n{' '.join(words)} failed")
    return float(printed.split()[-1]) if times_itself else seconds, usage.ru_maxrss / 1024


def built(kind, count, arguments):
    words = [arguments.work, arguments.photos, kind, str(count)]
    subprocess.run([sys.executable, HERE / "inputs.py", *words], check=True)
    return arguments.work / f"{kind}-{count}"


def scale(arguments):
    print("| Images | Seconds | ms an image | MB |\n|---|---|---|---|")
    for count in SCALE_COUNTS:
        source = built("yolo", count, arguments)
        words = [shutil.which("yoloprep"), *SCALE.split(), source, "-o", "OUT"]
        seconds, megabytes = measure(words, arguments.work, "", False)
        each = 1000 * seconds / count
        print(f"| {count:,} | {seconds:.1f} | {each:.2f} | {megabytes:.0f} |", flush=True)


def race(case, count, arguments, with_peer):
    """The median seconds and MB of the command, the call and the peer, run in turns."""
    work, python = arguments.work, sys.executable
    source, out = built(case.kind, count, arguments), ["-o", "OUT"] * (case.suffix is not None)
    runners = [
        [shutil.which("yoloprep"), *case.command.split(), source, *out],
        [python, "-c", TIMED_CALL.format(case.call), source, "OUT"],
    ]
    if with_peer:
        runners.append([arguments.peers, HERE / "peers.py", case.peer, source, "OUT"])
    rounds = [
        [measure(words, work, case.suffix, n > 0) for n, words in enumerate(runners)]
        for _ in range(arguments.rounds)
    ]
    return [
        [statistics.median(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for inputs and outputs")
    parser.add_argument("--only", default="", help="a pattern for cases and peers, or `scale`")
    parser.add_argument("--peers", help="a Python that has the peers installed")
    parser.add_argument("--photos", default=HERE.parent / "sample_data/voc", help="JPEGs to repeat")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    arguments.work = arguments.work.resolve()
    arguments.work.mkdir(parents=True, exist_ok=True)
    if arguments.only == "scale":
        scale(arguments)
        return
    heads = ["Job", "Large input", f"{SMALL} images, s", "Large, s", "MB"]
    heads += ["Peer", "Peer, s", "Peer, MB", "Ratio"]
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for case in CASES:
        if not re.search(arguments.only, f"{case.name} {case.kind} {case.peer}"):
            continue
        small = race(case, SMALL, arguments, False)
        large = race(case, case.count, arguments, case.peer and arguments.peers)
        times = [f"{command[0]:.2f} / {call[0]:.2f}" for command, call, *_ in (small, large)]
        cells = [f"`{case.name}`", f"{case.count:,} {case.kind}", *times, f"{large[0][1]:.0f}"]
        for seconds, megabytes in large[2:]:
            peer = re.sub(r" (\w+2\w+|with MixUp)", "", case.peer)
            cells += [peer, f"{seconds:.2f}", f"{megabytes:.0f}", f"{seconds / large[0][0]:.2f}x"]
        print(f"| {' | '.join(cells + [''] * (len(heads) - len(cells)))} |", flush=True)


if __name__ == "__main__":
    main()
