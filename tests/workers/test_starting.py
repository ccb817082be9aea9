"""Workers start safely, whatever the program did before."""

import subprocess
import sys


def test_workers_start_after_opencv_has_used_its_threads(sample):
    script = f"""
import cv2, numpy, yoloprep
cv2.setNumThreads(4)
cv2.resize(numpy.zeros((2000, 2000, 3), "uint8"), (3000, 3000))
print(yoloprep.augment({str(sample / "voc")!r}, "out", options=yoloprep.Options(jobs=2)).status)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"complete\n"
