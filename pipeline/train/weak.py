"""Weak labels say that a stretch holds the event somewhere. Calibration needs to know where."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from avspot.core.annotation import IGNORE, Annotation, Span
from avspot.core.arrays import Floats
from avspot.core.time import Interval
from avspot.pipeline.labels.dataset import Dataset, Labelled
from avspot.pipeline.train.heads import Raw
from avspot.pipeline.train.plan import Lengths, Plan
from avspot.pipeline.train.reel import Reel


def pinned_down(
    reel: Reel, lengths: Mapping[str, Lengths], plans: Sequence[Plan], raw: Raw
) -> tuple[Reel, dict[str, Lengths]]:
    """With each weak label narrowed to where its held-out scores are best, and as long as the window."""
    dataset, folds, lengths = reel.dataset, reel.folds, dict(lengths)
    for plan, scores in zip(plans, raw, strict=True):
        window_s = max(plan.view.window.seconds or 0, plan.view.hop_s)
        for label, own in zip(plan.labels, scores.T, strict=True) if plan.weak else ():
            narrow = partial(_narrowed, reel=reel, label=label, scores=own, window_s=window_s)
            dataset, lengths[label] = narrow(dataset), Lengths(window_s, window_s, math.inf)
            folds = [replace(fold, train=narrow(fold.train), test=narrow(fold.test)) for fold in folds]
    return reel if dataset is reel.dataset else Reel(dataset, folds, reel.grid.hop_s, reel.gap_s), lengths


def _narrowed(dataset: Dataset, reel: Reel, label: str, scores: Floats, window_s: float) -> Dataset:
    """Each of the label's intervals shrinks to the window that scores best on the reel; the rest is ignored."""

    def narrow(item: Labelled) -> Labelled:
        number = reel.numbers[item.recording.path]
        grid, own = reel.grids[number], np.nan_to_num(scores[reel.rows_of(number)], nan=-1e30)
        spans = [span for span in item.annotation.spans if span.label != label]
        for whole in item.annotation.intervals(label):
            best_s = float(
                np.clip(grid.centres[np.where(grid.mask([whole]), own, -np.inf).argmax()], whole.start, whole.end)
            )
            start, end = max(whole.start, best_s - window_s / 2), min(whole.end, best_s + window_s / 2)
            rest = Interval(whole.start, start), Interval(end, whole.end)
            spans += [
                Span(Interval(start, end), label),
                *(Span(part, f"{IGNORE}:{label}") for part in rest if part.duration),
            ]
        return replace(item, annotation=Annotation(tuple(spans)))

    return replace(dataset, items=tuple(map(narrow, dataset.items)))
