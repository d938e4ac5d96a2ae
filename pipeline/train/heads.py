"""Fits the heads, and scores every recording with heads that never saw it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from avspot.core.annotation import UNKNOWN
from avspot.core.arrays import Floats
from avspot.core.progress import Advance, progress
from avspot.core.track import joined
from avspot.pipeline.detector.model import Head
from avspot.pipeline.features.cache import FeatureCache
from avspot.pipeline.metrics.folds import Fold
from avspot.pipeline.score.heads import Heads
from avspot.pipeline.score.scorer import with_gaps
from avspot.pipeline.score.viewing import Viewer
from avspot.pipeline.train.plan import Plan
from avspot.pipeline.train.reel import Reel, Side
from avspot.pipeline.train.sampling import Sample, Sampler, gather

Raw = list[Floats]
"""For each plan, scores of shape (reel rows, its labels), NaN where there are none."""


class HeadTrainer:
    def __init__(self, plans: Sequence[Plan], reel: Reel, cache: FeatureCache) -> None:
        self._plans, self._reel, self._cache = plans, reel, cache
        self._viewer = Viewer({one: cache.graphs(one) for plan in plans for one in plan.view.extractors})
        self._total_s = sum(item.recording.duration_s for item in reel.dataset.items)
        self._samples: list[Sample] = []

    def held_out(self, folds: Sequence[Fold]) -> Raw:
        """Where samples are thin, a second round learns from the worst false alarms of the first."""
        samplers = [Sampler(plan, self._reel) for plan in self._plans]
        raw = self._round("Training", samplers, [None] * len(samplers), folds)
        if folds and any(sampler.is_thin for sampler in samplers):
            mined = [scores if sampler.is_thin else None for sampler, scores in zip(samplers, raw, strict=True)]
            raw = self._round("Learning from false alarms", samplers, mined, folds)
        return raw

    def final(self, numbers: Iterable[int]) -> dict[int, Head]:
        """These plans' heads, fitted on everything."""
        numbers = list(numbers)
        with progress("Training on everything", len(numbers)) as advance:
            return self._fitted(numbers, self._reel.whole, lambda: advance(1))

    def seen(self, heads: dict[int, Head]) -> Raw:
        """The scores of heads on the very recordings that they learnt from."""
        raw = self._blank()
        self._score(heads, range(len(self._reel.dataset.items)), self._reel.whole, raw, lambda seconds: None)
        return raw

    def _round(
        self, title: str, samplers: Sequence[Sampler], mined: Sequence[Floats | None], folds: Sequence[Fold]
    ) -> Raw:
        reel, raw, plans = self._reel, self._blank(), range(len(self._plans))
        with progress(title, 4 * self._total_s) as advance:  # sampling, fitting (twice the weight) and scoring
            chosen = [sampler.choose(scores) for sampler, scores in zip(samplers, mined, strict=True)]
            self._samples = []
            self._samples = list(gather(samplers, chosen, reel, self._cache, self._viewer, advance))
            for fold, (train, test) in zip(folds, reel.folds, strict=True):
                heads = self._fitted(plans, train, lambda: advance(2 * self._total_s / len(folds) / len(plans)))
                self._score(heads, [reel.numbers[item.recording.path] for item in fold.test.items], test, raw, advance)
        return raw

    def _fitted(self, numbers: Iterable[int], side: Side, tick: Callable[[], None]) -> dict[int, Head]:
        heads = {}
        for number in numbers:
            plan, (labels, examples) = self._plans[number], self._samples[number].examples(side)
            if labels:
                heads[number] = Head(plan.branch.name, plan.view, labels, plan.branch.classifier.fit(examples))
            tick()
        return heads

    def _score(self, heads: dict[int, Head], items: Iterable[int], side: Side, raw: Raw, advance: Advance) -> None:
        """Fill in the rows that this side knows. Its unknown rows are filled too if no side knows them."""
        if not heads:
            return
        reel, runner = self._reel, Heads(list(heads.values()), self._viewer)
        extractors = {extractor for head in heads.values() for extractor in head.view.extractors}
        for item in items:
            recording, rows = reel.dataset.items[item].recording, reel.rows_of(item)
            blocks = [tracks for tracks, _ in runner.run(self._cache.batches(recording, extractors))]
            for (number, head), own in zip(heads.items(), zip(*blocks, strict=True), strict=True):
                for label, scores in zip(head.labels, with_gaps(joined(own), reel.grids[item]).T, strict=True):
                    column = raw[number][rows, self._plans[number].labels.index(label)]
                    unclaimed = (reel.whole[label].rows[rows] == UNKNOWN) & np.isnan(column)
                    np.copyto(column, scores, where=(side[label].rows[rows] != UNKNOWN) | unclaimed)
            advance(recording.duration_s)

    def _blank(self) -> Raw:
        return [np.full((self._reel.grid.count, len(plan.labels)), np.nan, np.float32) for plan in self._plans]
