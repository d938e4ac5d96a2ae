"""Files from avspot 0.1.0, which every later release must open. Never make them again: add a folder for a new format.

`tone.avspot` is the recipe mfcc-logistic, trained on generated tones in noise. `tones.flac` is more of the same, and
`scores.csv` and `scan.sqlite` are from its scan.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest

import avspot

STORED = Path(__file__).parent / "format1"
STARTS_S = [0.56, 1.96, 3.6, 5.08]


def assert_scores_as_stored(folder):
    (path,) = folder.rglob("tones.flac.scores.csv")
    now, then = pandas.read_csv(path), pandas.read_csv(STORED / "scores.csv")
    assert list(now) == ["start", "end", "tone"]
    np.testing.assert_allclose(now, then, rtol=0, atol=0.01)


def test_a_format_1_detector_scores_as_it_did(tmp_path):
    found = avspot.scan(STORED / "tone.avspot", STORED / "tones.flac", tmp_path, formats="scores")
    assert_scores_as_stored(tmp_path)
    assert list(found.to_frame().start) == pytest.approx(STARTS_S, abs=0.01)


def test_a_format_1_scan_exports_as_it_did(tmp_path):
    shutil.copy(STORED / "scan.sqlite", tmp_path)
    found = avspot.export(tmp_path, formats="scores")
    assert_scores_as_stored(tmp_path)
    assert list(found.to_frame().start) == pytest.approx(STARTS_S, abs=0.01)
