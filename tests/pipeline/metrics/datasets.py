"""Labelled recordings of 100 s that exist only as metadata."""

from pathlib import Path

from avspot.core.annotation import Annotation, Span
from avspot.core.recording import Recording
from avspot.core.time import Interval
from avspot.pipeline.labels.dataset import Dataset, Labelled


def annotation(*spans):
    return Annotation(tuple(Span(Interval(start, end), label) for start, end, label in spans))


def dataset(*recordings, groups=None, clips=False, copies=False):
    items = tuple(
        Labelled(
            Recording(Path(f"{n:04}.wav"), "same" if copies else str(n), 100.0, None, None),
            annotation(*spans),
            str(groups[n] if groups else n),
        )
        for n, spans in enumerate(recordings)
    )
    return Dataset(items, tuple(sorted({label for item in items for label in item.annotation.labels})), clips, ())
