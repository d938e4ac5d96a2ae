"""The kinds of smoothing that a recipe can name."""

from avspot.core.parts import Table
from avspot.fusion.smoothing.smoothing import Smoothing

SMOOTHINGS: Table[Smoothing] = Table(
    "smoothing",
    "avspot.fusion.smoothing",
    {
        "triangle": "triangle.Triangle",
        "mean": "mean.Mean",
        "median": "median.Median",
        "hmm": "hmm.Hmm",
        "none": "none.Unsmoothed",
    },
)
