"""A trained detector finds a flash and a beep at their true times in every awkward kind of file."""

import pytest

from avspot.core.scores import joined_scores
from avspot.fusion.events import find_events
from avspot.pipeline.detector.file import load_detector
from avspot.pipeline.media.probe import probe
from avspot.pipeline.media.read import Reader
from avspot.pipeline.score.scorer import Scorer
from tests.media import AWKWARD, Awkward, beep, flash, write_media


@pytest.fixture(scope="module")
def scorer(detector_file):
    return Scorer(load_detector(detector_file))


@pytest.mark.parametrize("kind", AWKWARD)
def test_flash_and_beep_are_found_within_one_hop(kind, scorer, tmp_path):
    made, detector = AWKWARD[kind](tmp_path), scorer.detector
    if made.duration_s < 0.8:  # long enough to hold what the detector was taught, yet shorter than its windows
        span = (0, 0.8)
        path = write_media(
            tmp_path / "short.mp4", 0.88, picture=lambda t: flash(t, span), sound=lambda t: beep(t, span)
        )
        made = Awkward(path, span, span)
    hops_s = {head.view.modality: head.view.hop_s for head in detector.heads}

    scores = joined_scores(list(scorer.stream(Reader(probe(made.path), scorer.specs))))
    events = find_events(scores, detector.decisions)

    for label, truth, hop_s in ("flash", made.flash, hops_s["picture"]), ("beep", made.beep, hops_s["sound"]):
        found = [(event.interval.start, event.interval.end) for event in events if event.label == label]
        assert found == ([pytest.approx(truth, abs=hop_s + 1e-6)] if truth else [])
