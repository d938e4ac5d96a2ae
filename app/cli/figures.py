"""Prints how a detector did on held-out recordings."""

import math

from avspot.cli.tables import print_table
from avspot.core.progress import clock
from avspot.pipeline.detector.model import Detector


def number(value: float, digits: int = 2) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}f}"


def print_figures(detector: Detector) -> None:
    if detector.figures:
        print("On held-out recordings (precision, recall and F1 count time):")
        print_table(
            ("label", "from", "precision", "recall", "F1", "event F1", "false alarms/h", "events", "negative time"),
            (
                (
                    f.label,
                    f.modality,
                    *map(number, (f.precision, f.recall, f.f1, f.event_f1)),
                    number(f.false_alarms_per_hour, 1),
                    f.events,
                    clock(f.negative_s),
                )
                for f in detector.figures
            ),
        )
    if detector.accuracy is not None:
        print(f"Held-out clips named rightly: {detector.accuracy:.1%}")
    for note in detector.notes:
        print(f"Note: {note}")
