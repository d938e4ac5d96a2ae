"""What a person said about one recording."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from avspot.core.time import Interval, TimeGrid, merged

WATCHED = "_watched"
IGNORE = "_ignore"
UNKNOWN = -1


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """One labelled interval."""

    interval: Interval
    label: str


@dataclass(frozen=True, slots=True)
class Annotation:
    """Labelled intervals, with the marks `_watched` and `_ignore`, for all labels or one (`_watched:kermit`).

    With no `_watched` mark, the annotation vouches for the whole recording and every label. With any, time that
    nobody watched for a label is unknown, not negative.
    """

    spans: tuple[Span, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """The names in use, without the marks."""
        return tuple(sorted({s.label for s in self.spans if s.label.partition(":")[0] not in (WATCHED, IGNORE)}))

    def intervals(self, label: str) -> list[Interval]:
        """The label's intervals in order, as given: they may touch or overlap."""
        return sorted(span.interval for span in self.spans if span.label == label)

    def watched(self, label: str) -> list[Interval] | None:
        """Time that was gone through for the label; None for all of it."""
        if not any(span.label.partition(":")[0] == WATCHED for span in self.spans):
            return None
        return merged(self.intervals(WATCHED) + self.intervals(f"{WATCHED}:{label}"))

    def ignored(self, label: str) -> list[Interval]:
        return merged(self.intervals(IGNORE) + self.intervals(f"{IGNORE}:{label}"))

    def truth(self, label: str, grid: TimeGrid) -> NDArray[np.int8]:
        """Per row: 1 where the label holds, 0 where it was watched for and absent, else `UNKNOWN`."""
        truth = np.zeros(grid.count, np.int8)
        if (watched := self.watched(label)) is not None:
            truth[~grid.mask(watched)] = UNKNOWN
        truth[grid.mask(self.intervals(label))] = 1
        truth[grid.mask(self.ignored(label))] = UNKNOWN
        return truth
