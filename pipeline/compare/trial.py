"""One recipe, trained and tested fold by fold."""

import math
import statistics
import time
import zlib
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version

from avspot.core.errors import NotApplicableError
from avspot.core.scores import Modality
from avspot.pipeline.compare.journal import Journal, digest
from avspot.pipeline.compare.splits import Round, Split
from avspot.pipeline.evaluate.answer import answer, scanned
from avspot.pipeline.features.cache import FeatureCache
from avspot.pipeline.labels.dataset import Dataset
from avspot.pipeline.media.read import Reader
from avspot.pipeline.metrics.exam import Exam
from avspot.pipeline.metrics.figures import measure, over_labels
from avspot.pipeline.metrics.folds import learnable
from avspot.pipeline.recipes.recipe import Recipe
from avspot.pipeline.report.results import Entry, Standing
from avspot.pipeline.score.scorer import Scorer
from avspot.pipeline.train.fit import fit
from avspot.pipeline.train.plan import extractors_of, lengths_of, plan_heads

_TIMED_S = 30.0


class Trial:
    """Making one raises `NotApplicableError` if the recipe cannot be used on the data set at all."""

    def __init__(
        self,
        recipe: Recipe,
        dataset: Dataset,
        modality: Modality,
        false_alarms_per_hour: float | None,
        cache: FeatureCache,
        journal: Journal,
    ) -> None:
        self.recipe, self._cache, self._journal = recipe, cache, journal
        self._modality: Modality = modality
        self._false_alarms_per_hour = false_alarms_per_hour
        self.plans = plan_heads(dataset, recipe, modality, {n: lengths_of(dataset, n) for n in dataset.labels})
        self.extractors = extractors_of(self.plans, recipe)
        features = [list(map(zlib.crc32, cache.graphs(one).values())) for one in self.extractors]
        self._key = digest(version("avspot"), recipe.text, features, modality, false_alarms_per_hour)

    def is_done(self, round: Round) -> bool:
        return self._journal.has(self._key_of(round))

    def run(self, round: Round, *, timed: bool) -> None:
        """Nothing of the exam reaches `fit`. What the training side cannot teach is left unscored."""
        started, exam = time.perf_counter(), round.exam
        try:
            if not (train := replace(round.train, labels=learnable(round.train))).labels:
                raise NotApplicableError
            detector = fit(
                train,
                self.recipe,
                modality=self._modality,
                false_alarms_per_hour=self._false_alarms_per_hour,
                cache=self._cache,
                folds=round.inner,
            )
        except NotApplicableError:
            self._journal.save(self._key_of(round), exam.unanswered(), math.nan, math.nan)
            return
        train_s, scorer = time.perf_counter() - started, Scorer(detector)
        answers = exam.collect(
            answer(detector, scorer.from_features(self._cache.features(r, scorer.extractors), r.duration_s))
            for r in (item.recording for item in exam.dataset.items)
        )
        self._journal.save(self._key_of(round), answers, train_s, _scan_s_per_hour(scorer, exam) if timed else math.nan)

    def entry(self, split: Split, shuffled: list[Round], by_clip: bool) -> Entry:
        """Once every round has run."""
        keys = {(round.exam.repeat, round.exam.fold): self._key_of(round) for round in split.rounds}
        train_s, scan_s = map(_typical, zip(*map(self._journal.times, keys.values()), strict=True))
        standing = Standing(self.recipe.name, train_s=train_s, scan_s_per_hour=scan_s, message=self.recipe.description)
        if shuffled:
            rows = measure("", [(round.exam, self._journal.answers(self._key_of(round))) for round in shuffled])
            standing = replace(standing, shuffled_f1=over_labels(rows, "clip_f1" if by_clip else "f1"))
        return Entry(standing, lambda exam: self._journal.answers(keys[exam.repeat, exam.fold]))

    def _key_of(self, round: Round) -> str:
        return digest(self._key, round.key)


def _typical(times_s: Iterable[float]) -> float:
    """The median, since the first fold also pays for imports."""
    return statistics.median_low([time_s for time_s in times_s if not math.isnan(time_s)] or [math.nan])


def _scan_s_per_hour(scorer: Scorer, exam: Exam) -> float:
    """From a real scan of a sample, since cached features hide most of the cost."""
    scanned(scorer, Reader(exam.dataset.items[0].recording, scorer.specs, end_s=1.0))  # libraries load on first use
    started, done_s = time.perf_counter(), 0.0
    for item in exam.dataset.items:
        done_s += scanned(scorer, Reader(item.recording, scorer.specs, end_s=_TIMED_S)).grid.span.duration
        if done_s >= _TIMED_S:
            break
    return (time.perf_counter() - started) * 3600 / done_s if done_s else math.nan
