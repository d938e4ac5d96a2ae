"""From labelled recordings to a detector."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from avspot.core.arrays import Floats
from avspot.core.errors import AvspotError, NotApplicableError
from avspot.core.scores import Modality
from avspot.fusion.fuser import Fuser
from avspot.pipeline.detector.file import fingerprinted
from avspot.pipeline.detector.model import Detector, Head
from avspot.pipeline.features.cache import FeatureCache
from avspot.pipeline.labels.dataset import Dataset
from avspot.pipeline.metrics.folds import Fold, make_folds
from avspot.pipeline.recipes.recipe import Recipe
from avspot.pipeline.review.moments import mostly_moments
from avspot.pipeline.train.calibration import Calibration
from avspot.pipeline.train.figures import clip_accuracy, measure
from avspot.pipeline.train.heads import HeadTrainer, Raw
from avspot.pipeline.train.notes import label_notes, unlabelled_stretches
from avspot.pipeline.train.plan import Lengths, Plan, lengths_of, plan_heads
from avspot.pipeline.train.reel import Reel
from avspot.pipeline.train.thresholds import LONGEST_GAP_S
from avspot.pipeline.train.weak import narrowed

FOLDS = 4


def fit(
    dataset: Dataset,
    recipe: Recipe,
    *,
    modality: Modality = "both",
    false_alarms_per_hour: float | None = None,
    cache: FeatureCache | None = None,
    folds: Sequence[Fold] | None = None,
) -> Detector:
    """Everything, down to the thresholds, is fitted inside this data set."""
    if false_alarms_per_hour is not None and not 0 < false_alarms_per_hour < math.inf:
        raise AvspotError(f"false alarms per hour must be above 0, not {false_alarms_per_hour}")
    if not dataset.labels:
        raise AvspotError("the label files hold no events, so there is nothing to learn")
    cache, labels = cache or FeatureCache(), dataset.labels
    lengths = {label: lengths_of(dataset, label) for label in labels}
    plans = plan_heads(dataset, recipe, modality, lengths)
    folds = make_folds(dataset, FOLDS) if folds is None else folds
    gap_s = max(LONGEST_GAP_S, *(max(recipe.smoothing.spans_s(own.usual_s)) / 2 for own in lengths.values()))
    reel = Reel(dataset, folds, min(plan.view.hop_s for plan in plans), gap_s)
    _require_both_classes(reel)

    cache.prepare((item.recording for item in dataset.items), [one for plan in plans for one in plan.view.extractors])
    trainer = HeadTrainer(plans, reel, cache)
    raw, notes = trainer.held_out(folds), []

    for plan, scores in zip(plans, raw, strict=True):
        for label, own in zip(plan.labels, scores.T, strict=True) if plan.weak else ():
            window_s = max(plan.view.window.seconds or 0, plan.view.hop_s)
            lengths[label] = Lengths(window_s, window_s, math.inf)
            folds = [
                replace(
                    f,
                    train=narrowed(f.train, reel, label, own, window_s),
                    test=narrowed(f.test, reel, label, own, window_s),
                )
                for f in folds
            ]
            dataset = narrowed(dataset, reel, label, own, window_s)
    if dataset is not reel.dataset:
        reel = Reel(dataset, folds, reel.grid.hop_s, gap_s)
        notes.append("The labels are weak, so the figures are for the best moment of each labelled stretch only.")

    def calibration(label: str, scores: Raw) -> Calibration:
        streams = [plan.view.modality for plan in plans if label in plan.labels]
        return Calibration(
            _of_label(label, plans, scores), streams, reel.grid, lengths[label], recipe, false_alarms_per_hour
        )

    measured = {label: measure(label, calibration(label, raw), reel) for label in labels}
    # Reviewed moments are the hardest cases only, and held-out scores on them would set absurd thresholds.
    typical = [label for label in labels if not mostly_moments(dataset, label)]
    fitted = {label: own for label in typical if (own := calibration(label, raw).fit(reel.whole[label]))}
    heads = {}
    if len(fitted) < len(labels):  # nothing could be held out, so the training scores have to serve
        seen = trainer.seen(heads := trainer.final(range(len(plans))))
        for label in labels:
            if not (own := fitted.get(label) or calibration(label, seen).fit(reel.whole[label])):
                raise NotApplicableError(
                    f"{label} cannot be learnt: where it is labelled, or where it is absent, the recordings lack "
                    f"the picture or sound that the recipe {recipe.name} uses"
                )
            fitted[label] = own
    fusers = {label: fitted[label].trusted for label in labels}
    used = _used_plans(plans, fusers)
    heads = {number: heads[number] for number in used} if heads else trainer.final(used)

    for label in labels:
        notes += label_notes(label, fitted[label], measured[label], reel, folds, false_alarms_per_hour)
    closed = dataset.clips and all(item.annotation.labels for item in dataset.items)
    detector = Detector(
        recipe=recipe.name,
        labels=labels,
        hop_s=reel.grid.hop_s,
        decisions={label: fitted[label].decision for label in labels},
        figures=tuple(figure for own in measured.values() for figure in own.figures),
        notes=(*notes, *unlabelled_stretches(reel, measured)),
        closed=closed,
        accuracy=clip_accuracy(reel, measured) if closed else None,
        trained_on=tuple(sorted({item.recording.fingerprint for item in dataset.items})),
        recipe_text=recipe.text,
        graphs={one: cache.graphs(one) for head in heads.values() for one in head.view.extractors},
        heads=tuple(heads.values()),
        fusers={label: _for_heads(fuser, label, plans, heads) for label, fuser in fusers.items()},
        fusion=recipe.fusion,
        smoothing=recipe.smoothing,
    )
    return fingerprinted(detector)


def _require_both_classes(reel: Reel) -> None:
    for label, known in reel.whole.items():
        if not (known.rows == 1).any():
            raise AvspotError(f"every example of {label} is marked to be ignored, so it cannot be learnt")
        if not (known.rows == 0).any():
            raise AvspotError(
                f"{label} holds in all the time that is labelled, so there is nothing to tell it from; "
                "add time or recordings without it"
            )


def _of_label(label: str, plans: Sequence[Plan], raw: Raw) -> Floats:
    return np.stack(
        [own[:, plan.labels.index(label)] for plan, own in zip(plans, raw, strict=True) if label in plan.labels], 1
    )


def _numbers(label: str, plans: Sequence[Plan]) -> list[int]:
    return [number for number, plan in enumerate(plans) if label in plan.labels]


def _used_plans(plans: Sequence[Plan], fusers: Mapping[str, Fuser]) -> list[int]:
    """A head that no label gives any weight is left out, and with it any stream that only it needs."""
    return sorted(
        {
            number
            for label, fuser in fusers.items()
            for blend in fuser.blends
            for number, weight in zip(_numbers(label, plans), blend.weights, strict=True)
            if weight
        }
    )


def _for_heads(fuser: Fuser, label: str, plans: Sequence[Plan], heads: Mapping[int, Head]) -> Fuser:
    """Without the inputs that have no head."""
    present = [number in heads and label in heads[number].labels for number in _numbers(label, plans)]

    def kept(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(value for value, keep in zip(values, present, strict=True) if keep)

    blends = tuple(replace(blend, weights=kept(blend.weights)) for blend in fuser.blends)
    return replace(fuser, slopes=kept(fuser.slopes), offsets=kept(fuser.offsets), blends=blends)
