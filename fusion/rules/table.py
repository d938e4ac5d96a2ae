"""The fusion rules that a recipe can name."""

from avspot.core.parts import Table
from avspot.fusion.rules.rule import Rule

RULES: Table[Rule] = Table(
    "fusion rule",
    "avspot.fusion.rules",
    {
        "stacked": "stacked.Stacked",
        "mean": "fixed.Mean",
        "max": "fixed.Max",
        "product": "fixed.Product",
    },
)
