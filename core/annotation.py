"""What a person said about one recording."""

from dataclasses import dataclass

from avspot.core.time import Interval, merged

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
