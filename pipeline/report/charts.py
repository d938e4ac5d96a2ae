"""Curves and timelines as SVG path data, thinned to what a screen can show."""

from dataclasses import dataclass

import numpy as np

from avspot.core.arrays import Floats, Mask
from avspot.core.time import runs
from avspot.pipeline.metrics.ranking import Ranking

COLUMNS = 900
"""The most points across a timeline."""


@dataclass(frozen=True, slots=True)
class Curves:
    """In a box of 100 by 100."""

    precision_recall: str
    roc: str
    ap: float
    roc_auc: float


def curves(ranking: Ranking) -> Curves:
    recall, false_rate = np.append(0, ranking.recall), np.append(0, ranking.false_rate)
    precision = np.append(ranking.precision[:1], ranking.precision)
    steps = _line(recall.repeat(2)[:-1], precision.repeat(2)[1:])
    return Curves(steps, _line(false_rate, recall), ranking.average_precision, ranking.roc_auc)


def peaks(values: Floats) -> Floats:
    """At most `COLUMNS` values, each the highest of its stretch, so that a brief event stays visible."""
    firsts = np.unique(np.arange(COLUMNS) * len(values) // COLUMNS)
    return np.asarray(np.fmax.reduceat(values, firsts))


def area(scores: Floats) -> str:
    """One unit across for each score, and 20 high."""
    heights = np.round(20 - 20 * np.nan_to_num(scores)).astype(int)
    changes = np.flatnonzero(np.diff(heights, prepend=-1))
    return "M0 20" + "".join(f"H{x}V{heights[x]}" for x in changes) + f"H{len(scores)}V20Z"


def bars(mask: Mask) -> str:
    """In the same box as `area`."""
    return "".join(f"M{first} 0H{stop}V20H{first}Z" for first, stop in zip(*runs(mask), strict=True))


def _line(x: Floats, y: Floats) -> str:
    points = np.round(np.column_stack([x, 1 - y]) * 200) / 2
    moved = np.diff(points, axis=0, prepend=np.nan).any(1)
    return "M" + " ".join(f"{across:g},{down:g}" for across, down in points[moved])
