"""A prediction, which is never mixed with a person's labels."""

from dataclasses import dataclass

from avspot.core.time import Interval


@dataclass(frozen=True, order=True, slots=True)
class Event:
    """`score` is the highest probability inside the interval."""

    interval: Interval
    label: str
    score: float
